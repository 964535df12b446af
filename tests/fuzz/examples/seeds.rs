fn main() {
    zonda_fuzz::write_seeds(".".as_ref());
}
