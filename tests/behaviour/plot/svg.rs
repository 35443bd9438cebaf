//! Functions that extract content from an SVG document.

use roxmltree::{Document, Node};

pub type Point = (f64, f64);

pub fn extract_texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    find_elements(&document, "text").iter().map(|node| node.text().unwrap().trim().to_owned()).collect()
}

pub fn find_elements<'a, 'input>(document: &'a Document<'input>, tag_name: &str) -> Vec<Node<'a, 'input>> {
    document.descendants().filter(|node| node.has_tag_name(tag_name)).collect()
}

pub fn parse_attribute(node: Node, name: &str) -> f64 {
    node.attribute(name).unwrap().parse().unwrap()
}

/// Parses `x,y`.
pub fn parse_point(text: &str) -> Point {
    let (x, y) = text.split_once(',').unwrap();
    (x.parse().unwrap(), y.parse().unwrap())
}

/// Asserts that the figure has at least six distinct tick labels, each of at most nine characters.
#[track_caller]
pub fn assert_readable_ticks(svg: &str) {
    let mut ticks: Vec<_> =
        extract_texts(svg).into_iter().filter(|text| text.parse::<f64>().is_ok()).collect();
    ticks.dedup();
    assert!(ticks.len() >= 6 && ticks.iter().all(|tick| tick.len() <= 9), "{ticks:?}");
}
