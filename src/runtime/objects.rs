//! The objects that the runtime itself puts behind handles: bytes, and open loops and switches.

use super::context::{Named, Object};
use super::handles::{Entry, Handle};
use super::programs::ProgramBody;
use super::session::Session;
use crate::error::{Result, ensure};
use crate::graph::{Draft, Graph, NodeId};

pub const MAX_NESTING: usize = 16;

/// Bytes that the host has yet to copy out.
pub struct Blob(pub Vec<u8>);

impl Object for Blob {}

impl Named for Blob {
    const KIND: &'static str = "a blob";
}

/// A loop or a switch that is being recorded.
struct Body {
    draft: Draft,
    is_loop: bool,
}

impl Object for Body {
    fn dispose(&mut self, graph: &mut Graph) {
        graph.discard(&mut self.draft);
    }
}

impl Named for Body {
    const KIND: &'static str = "a body";
}

pub(super) fn is_body(entry: Entry) -> bool {
    [Body::KIND, ProgramBody::KIND].contains(&entry.kind())
}

impl Session<'_> {
    /// Opens a loop's body, and returns the state as the body sees it.
    pub fn begin_loop(&mut self, state: &[NodeId]) -> Result<(Handle, Vec<NodeId>)> {
        self.begin(state, true)
    }

    /// Opens a switch's first case.
    pub fn begin_switch(&mut self, selector: NodeId) -> Result<Handle> {
        self.check_selector(selector)?;
        Ok(self.begin(&[selector], false)?.0)
    }

    fn begin(&mut self, entering: &[NodeId], is_loop: bool) -> Result<(Handle, Vec<NodeId>)> {
        // A rule's bodies nest inside those of the derivative that called it, and the graph has its
        // own, higher limit for those.
        let is_in_rule = self.state().suspended_calls > 0;
        ensure!(
            self.body_depth() < MAX_NESTING || is_in_rule,
            Limit,
            "bodies nest at most {MAX_NESTING} deep"
        );
        let mut body = Body { draft: self.draft_for(entering), is_loop };
        let inside = self.open_body(&mut body.draft).inspect_err(|_| body.dispose(self))?;
        Ok((self.issue_object(body)?, inside))
    }

    fn continue_body<T>(
        &mut self,
        handle: Handle,
        is_loop: bool,
        action: impl FnOnce(&mut Graph, &mut Draft) -> Result<T>,
    ) -> Result<T> {
        self.with_object(handle, |session, body: &mut Body| {
            let kind = if body.is_loop { "loop" } else { "switch" };
            ensure!(body.is_loop == is_loop, State, "the body is that of a {kind}; end it as one");
            session.check_innermost(&body.draft)?;
            action(session, &mut body.draft)
        })
    }

    pub fn finish_loop(
        &mut self,
        body: Handle,
        condition: NodeId,
        next: &[NodeId],
    ) -> Result<Vec<NodeId>> {
        let last =
            self.continue_body(body, true, |graph, draft| graph.end_loop(draft, condition, next))?;
        self.release_handle(body);
        Ok(last)
    }

    pub fn next_case(&mut self, body: Handle, yields: &[NodeId]) -> Result<()> {
        self.continue_body(body, false, |graph, draft| {
            graph.close_body(draft, yields)?;
            graph.open_body(draft).map(drop)
        })
    }

    pub fn finish_switch(&mut self, body: Handle, yields: &[NodeId]) -> Result<Vec<NodeId>> {
        let results = self.continue_body(body, false, |graph, draft| {
            graph.close_body(draft, yields)?;
            graph.end_switch(draft)
        })?;
        self.release_handle(body);
        Ok(results)
    }
}
