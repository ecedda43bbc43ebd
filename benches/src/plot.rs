//! Tables as SVG.

use std::error::Error;
use std::ops::Range;
use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;

use crate::table::{Cell, Panel, Plot, Row, Table};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), Box<dyn Error>>;

const HIGHLIGHTED: RGBColor = RGBColor(0x1f, 0x6f, 0xb4);
const OTHERS: RGBColor = RGBColor(0x9a, 0x9a, 0x9a);
const FONT: (&str, u32) = ("sans-serif", 16);
/// The width that the rows' names take, in pixels.
const NAMES: u32 = 330;

/// The Markdown that shows what [`draw`] writes for `table`, from the same folder.
pub fn link(table: &Table) -> String {
    let is_drawn = !matches!(table.plot, Plot::None) && table.rows.iter().any(has_figures);
    if is_drawn { format!("![{}]({}.svg)\n\n", table.title, table.key) } else { String::new() }
}

fn has_figures(row: &Row) -> bool {
    row.cells.iter().any(|cell| cell.number().is_some())
}

/// Writes the table's plot, if it has one and there is a figure to show.
pub fn draw(table: &Table, folder: &Path) -> Drawn {
    let rows: Vec<&Row> = table.rows.iter().filter(|row| has_figures(row)).collect();
    let height = 100 + 24 * rows.len() as u32;
    let size = match &table.plot {
        _ if rows.is_empty() => return Ok(()),
        Plot::None => return Ok(()),
        Plot::Bars => (920, height),
        Plot::Lines => (920, height.max(560)),
        Plot::Rates(panels) => (NAMES + 480 * panels.len() as u32, height.max(560)),
    };
    let path = folder.join(format!("{}.svg", table.key));
    let page = SVGBackend::new(&path, size).into_drawing_area();
    page.fill(&WHITE)?;
    let area = page.titled(table.title, ("sans-serif", 20))?;
    match &table.plot {
        Plot::None => {}
        Plot::Bars => bars(&rows, &table.columns[0], &area)?,
        Plot::Lines => lines(&rows, &table.columns, &area)?,
        Plot::Rates(panels) => rates(&rows, panels, &area)?,
    }
    Ok(page.present()?)
}

fn bars(rows: &[&Row], unit: &str, area: &Area) -> Drawn {
    let most = rows.iter().filter_map(|row| row.cells[0].number()).fold(1.0, f64::max);
    let (names, rest) = area.split_horizontally(NAMES);
    let mut chart = ChartBuilder::on(&rest)
        .margin(10)
        .x_label_area_size(40)
        .build_cartesian_2d(0.0..most * 1.12, -(rows.len() as f64)..0.0)?;
    let mut mesh = chart.configure_mesh();
    mesh.disable_y_mesh().light_line_style(TRANSPARENT).x_desc(unit).label_style(FONT).draw()?;
    for (place, row) in rows.iter().enumerate() {
        let (top, value) = (-(place as f64), row.cells[0].number().unwrap_or(0.0));
        let colour = if row.highlighted { HIGHLIGHTED } else { OTHERS };
        let corners = [(0.0, top - 0.15), (value, top - 0.85)];
        chart.draw_series([Rectangle::new(corners, colour.filled())])?;
        let label = row.cells[0].to_string();
        chart.draw_series([Text::new(label, (value + most / 100.0, top - 0.28), FONT)])?;
        let y = chart.backend_coord(&(0.0, top - 0.28)).1 - names.get_base_pixel().1;
        names.draw_text(&row.name, &FONT.into(), (10, y))?;
    }
    Ok(())
}

fn lines(rows: &[&Row], columns: &[String], area: &Area) -> Drawn {
    let values = rows.iter().flat_map(|row| &row.cells).filter_map(Cell::number);
    let plot = legend(rows, 0, area)?;
    let mut chart =
        frame(&plot).build_cartesian_2d(0..columns.len() - 1, span(values).log_scale())?;
    chart
        .configure_mesh()
        .light_line_style(TRANSPARENT)
        .label_style(FONT)
        .x_label_formatter(&|at| columns[*at].clone())
        .y_label_formatter(&|value| format!("{value:.0}"))
        .draw()?;
    for (index, row) in rows.iter().enumerate() {
        let cells = row.cells.iter().enumerate();
        let points = cells.filter_map(|(at, cell)| Some((at, cell.number()?)));
        chart.draw_series(LineSeries::new(points, stroke(index, row)))?;
    }
    Ok(())
}

fn rates(rows: &[&Row], panels: &[Panel], area: &Area) -> Drawn {
    let points = |row: &Row, panel: &Panel| -> Vec<(f64, f64)> {
        let point = |&(rate, column): &(f64, usize)| Some((rate, row.cells[column].number()?));
        panel.points.iter().filter_map(point).collect()
    };
    let all = || panels.iter().flat_map(|panel| rows.iter().flat_map(|row| points(row, panel)));
    let (rates, values) = (span(all().map(|(x, _)| x)), span(all().map(|(_, y)| y)));
    let slowest = panels[0].points.last().map_or(0, |(_, column)| *column);
    let areas = legend(rows, slowest, area)?.split_evenly((1, panels.len()));
    for (panel, area) in panels.iter().zip(&areas) {
        let mut chart = frame(area)
            .caption(&panel.title, FONT)
            .build_cartesian_2d(rates.clone().log_scale(), values.clone().log_scale())?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .label_style(FONT)
            .x_desc("calls a second")
            .x_label_formatter(&|rate| format!("{rate:.0}"))
            .y_label_formatter(&|value| format!("{value:.0}"))
            .draw()?;
        for (index, row) in rows.iter().enumerate() {
            let line = LineSeries::new(points(row, panel), stroke(index, row).filled());
            chart.draw_series(line.point_size(3))?;
        }
    }
    Ok(())
}

fn frame<'a, 'b, 'c>(area: &'a Area<'b>) -> ChartBuilder<'a, 'c, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(area);
    builder.margin(20).x_label_area_size(45).y_label_area_size(60);
    builder
}

/// A range for a logarithmic axis, with some room around `values`.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let widen = |(least, most): (f64, f64), value: f64| (least.min(value), most.max(value));
    let (least, most) = values.map(|value| value.max(0.01)).fold((f64::MAX, 0.01), widen);
    least.min(most) / 1.5..most * 1.5
}

/// Hues far apart, in two shades that both show on white.
fn stroke(index: usize, row: &Row) -> ShapeStyle {
    let colour = HSLColor((index as f64 * 0.382).fract(), 0.7, [0.3, 0.5][index % 2]);
    colour.stroke_width(if row.highlighted { 3 } else { 1 })
}

/// Names the lines on the right, from the highest in `column` down, and gives the rest of `area`.
fn legend<'a>(rows: &[&Row], column: usize, area: &Area<'a>) -> Result<Area<'a>, Box<dyn Error>> {
    let (plot, legend) = area.split_horizontally(area.dim_in_pixel().0 - NAMES);
    let mut rows: Vec<_> = rows.iter().enumerate().collect();
    let height = |row: &Row| row.cells[column].number().unwrap_or(0.0);
    rows.sort_by(|(_, a), (_, b)| height(b).total_cmp(&height(a)));
    for (place, (index, row)) in (0..).zip(rows) {
        let y = 26 + 22 * place;
        legend.draw(&PathElement::new([(0, y + 6), (24, y + 6)], stroke(index, row)))?;
        legend.draw_text(&row.name, &FONT.into(), (32, y))?;
    }
    Ok(plot)
}
