//! The windows that a filter slides over, as the rows of a matrix that is never stored.
//!
//! With 3 taps over `[a, b, c, d]` that matrix is `[[a, b, c], [b, c, d]]`, and a convolution is its
//! product with the filters. Its element (i, j) lies in the input at the place of window i plus the
//! place of element j within a window, so two small index maps describe it.

use serde::{Deserialize, Serialize};

/// Windows over an input of shape [images, sizes..., channels]. Each lies wholly inside its image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Windows {
    pub images: u32,
    pub axes: [WindowAxis; 3],
    pub channels: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WindowAxis {
    pub size: u32,
    pub taps: u32,
    /// The distance between two windows.
    pub stride: u32,
    /// The distance between two taps.
    pub dilation: u32,
}

impl WindowAxis {
    /// Stands in where an input has fewer than three axes.
    pub const UNIT: Self = Self { size: 1, taps: 1, stride: 1, dilation: 1 };

    /// From the first tap to the last, both included.
    pub fn span(self) -> usize {
        (self.taps as usize - 1) * self.dilation as usize + 1
    }

    pub fn window_count(self) -> usize {
        (self.size as usize - self.span()) / self.stride as usize + 1
    }
}

/// The places of a matrix's rows, or of its columns: a size and a stride for each of four nested axes.
#[derive(Clone, Copy, Debug)]
pub struct Places {
    pub sizes: [usize; 4],
    pub strides: [usize; 4],
}

impl Places {
    pub fn count(&self) -> usize {
        self.sizes.iter().product()
    }
}

impl Windows {
    /// Whether no number is 0, a window fits, and the input is no longer than an array can be.
    pub fn is_valid(&self) -> bool {
        let fits = |axis: &WindowAxis| {
            ![axis.taps, axis.stride, axis.dilation].contains(&0)
                && axis.span() <= axis.size as usize
        };
        let mut sizes = self.axes.iter().map(|axis| axis.size).chain([self.images, self.channels]);
        self.axes.iter().all(fits) && sizes.try_fold(1, u32::checked_mul).is_some_and(|len| len > 0)
    }

    pub fn input_len(&self) -> usize {
        self.images as usize * self.pitches()[0]
    }

    /// The distance between neighbours along the images, and along each axis.
    fn pitches(&self) -> [usize; 4] {
        let mut pitches = [self.channels as usize; 4];
        for axis in (0..3).rev() {
            pitches[axis] = pitches[axis + 1] * self.axes[axis].size as usize;
        }
        pitches
    }

    /// The places of the matrix's rows and of its columns, or those of its transpose.
    pub fn matrix(&self, transposed: bool) -> [Places; 2] {
        let ([image, pitches @ ..], [z, y, x]) = (self.pitches(), self.axes);
        let steps = |step: fn(WindowAxis) -> u32| {
            [0, 1, 2].map(|axis| step(self.axes[axis]) as usize * pitches[axis])
        };
        let ([stride_z, stride_y, stride_x], [tap_z, tap_y, tap_x]) =
            (steps(|axis| axis.stride), steps(|axis| axis.dilation));
        let windows = Places {
            sizes: [self.images as usize, z.window_count(), y.window_count(), x.window_count()],
            strides: [image, stride_z, stride_y, stride_x],
        };
        let within = Places {
            sizes: [z.taps, y.taps, x.taps, self.channels].map(|size| size as usize),
            strides: [tap_z, tap_y, tap_x, 1],
        };
        if transposed { [within, windows] } else { [windows, within] }
    }
}
