//! The order of a pass: writers before readers, and inside a cycle by rank.
//!
//! Contributors and facts are the nodes of one graph, so its size follows the declarations and not
//! their pairs. Tarjan's algorithm finds its cycles, and each is placed by the longest path to it.

/// Groups the nodes below `contributors`, which are numbered by rank, in running order. A group of
/// more than one is a cycle. `edges` lead from a contributor to what it writes, and from there to readers.
pub(crate) fn running_order(edges: &[Vec<usize>], contributors: usize) -> Vec<Vec<usize>> {
    let mut search = Search {
        edges,
        low: vec![None; edges.len()],
        stack: Vec::new(),
        components: Vec::new(),
    };
    for node in 0..edges.len() {
        search.visit(node);
    }
    let mut depths = vec![0; edges.len()];
    let mut groups = Vec::new();
    for mut component in search.components.into_iter().rev() {
        let depth = component
            .iter()
            .map(|&node| depths[node])
            .max()
            .unwrap_or(0);
        for &reached in component.iter().flat_map(|&node| &edges[node]) {
            depths[reached] = depths[reached].max(depth + 1);
        }
        component.retain(|&node| node < contributors);
        component.sort_unstable();
        groups.push((depth, component));
    }
    groups.sort_unstable();
    groups
        .into_iter()
        .map(|(_, group)| group)
        .filter(|group| !group.is_empty())
        .collect()
}

struct Search<'a> {
    edges: &'a [Vec<usize>],
    /// The lowest place on the stack that a visited node reaches.
    low: Vec<Option<usize>>,
    stack: Vec<usize>,
    /// Each after all that it leads to.
    components: Vec<Vec<usize>>,
}

impl Search<'_> {
    fn visit(&mut self, node: usize) -> usize {
        if let Some(low) = self.low[node] {
            return low;
        }
        let place = self.stack.len();
        self.stack.push(node);
        self.low[node] = Some(place);
        let low = self.edges[node]
            .iter()
            .fold(place, |low, &next| low.min(self.visit(next)));
        self.low[node] = Some(low);
        if low < place {
            return low;
        }
        let component = self.stack.split_off(place);
        component
            .iter()
            .for_each(|&member| self.low[member] = Some(usize::MAX));
        self.components.push(component);
        usize::MAX
    }
}
