//! Tables as SVG.

use std::error::Error;
use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::table::{Cell, Plot, Table};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn Error>>;

const OURS: RGBColor = RGBColor(0x1f, 0x6f, 0xb4);
const OTHERS: RGBColor = RGBColor(0x9a, 0x9a, 0x9a);
const FONT: (&str, u32) = ("sans-serif", 16);

pub fn draw(table: &Table, folder: &Path) -> Drawn {
    let (height, draw): (_, fn(&Table, &Area) -> Drawn) = match table.plot {
        Plot::None => return Ok(()),
        Plot::Bars => (100 + 24 * table.rows.len() as u32, bars),
        Plot::Lines => (560, lines),
    };
    let path = folder.join(format!("{}.svg", table.key));
    let area = SVGBackend::new(&path, (920, height)).into_drawing_area();
    area.fill(&WHITE)?;
    draw(table, &area.titled(table.title, ("sans-serif", 20))?)?;
    Ok(area.present()?)
}

fn bars(table: &Table, area: &Area) -> Drawn {
    let values = table.rows.iter().map(|(name, cells)| Some((name, cells[0].number()?)));
    let rows: Vec<_> = values.flatten().collect();
    let most = rows.iter().map(|(_, value)| *value).fold(1.0, f64::max);
    let (names, rest) = area.split_horizontally(270);
    let mut chart = ChartBuilder::on(&rest)
        .margin(10)
        .x_label_area_size(40)
        .build_cartesian_2d(0.0..most * 1.12, -(rows.len().max(1) as f64)..0.0)?;
    let mut mesh = chart.configure_mesh();
    mesh.disable_y_mesh()
        .light_line_style(TRANSPARENT)
        .x_desc(&table.columns[0])
        .label_style(FONT)
        .draw()?;
    for (row, (name, value)) in rows.into_iter().enumerate() {
        let (top, colour) = (-(row as f64), if name.starts_with("rimeid") { OURS } else { OTHERS });
        chart.draw_series([Rectangle::new(
            [(0.0, top - 0.15), (value, top - 0.85)],
            colour.filled(),
        )])?;
        let label = Cell::Number(value).to_string();
        chart.draw_series([Text::new(label, (value + most / 100.0, top - 0.28), FONT)])?;
        let y = chart.backend_coord(&(0.0, top - 0.28)).1 - names.get_base_pixel().1;
        names.draw_text(name, &FONT.into(), (10, y))?;
    }
    Ok(())
}

fn lines(table: &Table, area: &Area) -> Drawn {
    let values = || table.rows.iter().flat_map(|(_, cells)| cells).filter_map(Cell::number);
    let (least, most) = (values().fold(1e9, f64::min).max(0.01), values().fold(1.0, f64::max));
    let (plot, legend) = area.split_horizontally(640);
    let mut chart = ChartBuilder::on(&plot)
        .margin(20)
        .x_label_area_size(30)
        .y_label_area_size(70)
        .build_cartesian_2d(
            0..table.columns.len() - 1,
            (least.min(most) / 1.5..most * 1.5).log_scale(),
        )?;
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .label_style(FONT)
        .x_label_formatter(&|at| table.columns[*at].clone())
        .y_label_formatter(&|value| format!("{value:.0}"))
        .draw()?;

    // The legend runs in the order of the lines' left ends.
    let mut rows: Vec<_> = table.rows.iter().enumerate().collect();
    let start = |cells: &[Cell]| cells[0].number().unwrap_or(0.0);
    rows.sort_by(|(_, (_, a)), (_, (_, b))| start(b).total_cmp(&start(a)));
    for (place, (row, (name, cells))) in (0..).zip(rows) {
        // Hues far apart, in two shades that both show on white.
        let colour = HSLColor((row as f64 * 0.382).fract(), 0.7, [0.3, 0.5][row % 2]);
        let style = colour.stroke_width(if name.starts_with("rimeid") { 4 } else { 2 });
        let points = cells.iter().enumerate().filter_map(|(at, cell)| Some((at, cell.number()?)));
        chart.draw_series(LineSeries::new(points, style))?;
        let y = 26 + 22 * place;
        legend.draw(&PathElement::new([(0, y + 6), (24, y + 6)], style))?;
        legend.draw_text(name, &FONT.into(), (32, y))?;
    }
    Ok(())
}
