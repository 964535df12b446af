//! IR to PTX.

pub struct Target {
    pub sm: u32,
}

pub struct Program {
    pub text: String,
    pub kernels: Vec<Entry>,
}

pub struct Entry {
    pub name: String,
    pub symbol: String,
    pub arguments: Vec<zonda_ir::Argument>,
    pub group_size: Option<[u32; 3]>,
}

pub fn compile(_: zonda_ir::Module, _: Target) -> Result<Program, String> {
    Err("there is no PTX generator yet".to_owned())
}
