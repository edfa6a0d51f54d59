// Built under the name tokio, this has the way to the lists of tasks that its releases have from 1.35 on, with their number damaged.
#![allow(dead_code)]
mod runtime {
    pub mod context {
        use std::sync::Arc;

        struct LinkedList {
            head: usize,
        }

        struct OwnedTasks {
            lists: *const [LinkedList],
        }

        static LIST: LinkedList = LinkedList { head: 0 };

        thread_local!(static CONTEXT: Arc<OwnedTasks> = Arc::new(OwnedTasks { lists: std::ptr::slice_from_raw_parts(&LIST, 1 << 36) }));

        pub fn enter() {
            CONTEXT.with(|_| std::process::abort())
        }
    }
}

fn main() {
    runtime::context::enter()
}
