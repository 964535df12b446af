//! Inlining recurses, and a thread of the JVM has a small stack. So a kernel with deep calls is translated on a thread
//! of its own, while the caller's, which alone can use the heap, answers its questions.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use crate::{Class, ClassId, CompileError, Datum, Heap, Holdings, NodeId, Path, Pool, Sighting};

/// How much of the caller's stack translation may use.
pub const BORROWED_STACK: usize = 96 << 10;
const OWN_STACK: usize = 64 << 20;

type Question = Box<dyn FnOnce(&mut dyn Heap) + Send>;
type Answer<T> = Result<T, CompileError>;

struct Remote(Sender<Question>);

pub fn with_large_stack<T: Send>(
    heap: &mut dyn Heap,
    work: impl FnOnce(&mut dyn Heap) -> Answer<T> + Send,
) -> Answer<T> {
    thread::scope(|scope| {
        let (sender, questions) = channel();
        let builder = thread::Builder::new().name("zonda-compiler".into()).stack_size(OWN_STACK);
        let worker = builder.spawn_scoped(scope, || work(&mut Remote(sender)));
        let worker =
            worker.map_err(|error| CompileError::limit(format!("the compiler cannot start a thread: {error}"), ""))?;
        questions.into_iter().for_each(|question| question(heap));
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

impl Remote {
    fn ask<T: Send + 'static>(&self, question: impl FnOnce(&mut dyn Heap) -> Answer<T> + Send + 'static) -> Answer<T> {
        let (sender, answers) = channel();
        _ = self.0.send(Box::new(move |heap| _ = sender.send(question(heap))));
        answers.recv().unwrap_or_else(|_| Err(CompileError::bug("the compiler's question got no answer")))
    }
}

impl Heap for Remote {
    fn find_class(&mut self, from: Option<ClassId>, name: &str) -> Answer<ClassId> {
        let name = name.to_owned();
        self.ask(move |heap| heap.find_class(from, &name))
    }

    fn class(&mut self, class: ClassId) -> Answer<Arc<Class>> {
        self.ask(move |heap| heap.class(class))
    }

    fn is_subtype(&mut self, class: ClassId, of: ClassId) -> Answer<bool> {
        self.ask(move |heap| heap.is_subtype(class, of))
    }

    fn substitutes(&mut self, name: &str) -> Answer<Vec<ClassId>> {
        let name = name.to_owned();
        self.ask(move |heap| heap.substitutes(&name))
    }

    fn follow(&mut self, path: &Path) -> Answer<Sighting> {
        let path = path.clone();
        self.ask(move |heap| heap.follow(&path))
    }

    fn forget_nodes(&mut self) {
        _ = self.0.send(Box::new(|heap| heap.forget_nodes()));
    }

    fn survey(&mut self, pool: &Pool) -> Answer<Vec<Holdings>> {
        let pool = pool.clone();
        self.ask(move |heap| heap.survey(&pool))
    }

    fn read(&mut self, datum: Datum) -> Answer<u64> {
        self.ask(move |heap| heap.read(datum))
    }

    fn read_ints(&mut self, node: NodeId) -> Answer<Vec<i32>> {
        self.ask(move |heap| heap.read_ints(node))
    }
}
