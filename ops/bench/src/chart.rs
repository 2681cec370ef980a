//! Draws the race as an SVG bar chart.

use crate::race::{CONTENDERS, Heat};

const COLOURS: [&str; 3] = ["#1f6feb", "#d4760a", "#9aa4af"];
const WIDTH: usize = 720;
const LEFT: usize = 110;
const LONGEST_BAR: f64 = 540.;
const ROW: usize = 20;

pub fn svg(heats: &[Heat]) -> String {
    let fastest = heats
        .iter()
        .flat_map(|heat| (0..CONTENDERS.len()).map(|contender| heat.rate(contender)))
        .fold(1., f64::max);
    let mut shapes = vec![r#"<text x="10" y="22" font-size="15" font-weight="bold">Records a second, exactly once</text>"#.to_owned()];
    let mut y = 30;
    for heat in heats {
        y += ROW + 6;
        shapes.push(format!(
            r#"<text x="10" y="{y}" font-weight="bold">{}</text>"#,
            heat.name
        ));
        for (contender, (name, colour)) in CONTENDERS.iter().zip(COLOURS).enumerate() {
            y += ROW;
            let rate = heat.rate(contender);
            let length = (rate / fastest * LONGEST_BAR) as usize;
            shapes.push(format!(
                r#"<text x="{}" y="{y}" text-anchor="end">{name}</text>"#,
                LEFT - 6
            ));
            shapes.push(format!(
                r#"<rect x="{LEFT}" y="{}" width="{length}" height="15" fill="{colour}"/>"#,
                y - 12
            ));
            shapes.push(format!(
                r#"<text x="{}" y="{y}">{:.0}k</text>"#,
                LEFT + length + 6,
                rate / 1000.
            ));
        }
    }
    let frame = format!(r#"width="{WIDTH}" height="{}""#, y + ROW);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" {frame} font-family=\"sans-serif\" font-size=\"12\">\n<rect {frame} fill=\"white\"/>\n{}\n</svg>\n",
        shapes.join("\n")
    )
}
