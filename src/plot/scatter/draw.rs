//! The [`Draw`] implementation of a scatter plot.

use super::content::Scatter;
use super::draw_2d::draw_2d;
use super::draw_3d::draw_3d;
use super::series::build_legend;
use crate::error::PlotError;
use crate::plot::canvas::{Area, DrawResult, Size};
use crate::plot::figure::Draw;

impl Draw for Scatter {
    fn compute_size(&self) -> Size {
        build_legend(self).compute_figure_size()
    }

    fn draw(&self, area: &Area, background: &mut String) -> DrawResult {
        let name_count = self.class_names.len();
        let class_count = self.class_count();
        let pattern_count = self.groups.len();
        if ![0, class_count, pattern_count].contains(&name_count) {
            return Err(PlotError::ClassNameCountMismatch { name_count, class_count, pattern_count }.into());
        }
        if self.is_3d() {
            draw_3d(self, area)?;
        } else {
            draw_2d(self, area, background)?;
        }
        build_legend(self).draw(area)
    }
}
