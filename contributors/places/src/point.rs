//! A place on the globe, to a thousandth of a degree: about 100 m, which is all that a postcode can promise.

const KM_PER_STEP: f32 = 0.111_195;

/// Latitude and longitude in thousandths of a degree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Point {
    pub(crate) lat: i32,
    pub(crate) lon: i32,
}

impl Point {
    /// The nearest point to a position in degrees, if that is on the globe.
    pub fn from_degrees(lat: f64, lon: f64) -> Option<Self> {
        (lat.abs() <= 90.0 && lon.abs() <= 180.0).then(|| Self {
            lat: (lat * 1000.0).round() as i32,
            lon: (lon * 1000.0).round() as i32,
        })
    }

    pub(crate) fn degrees(self) -> (f64, f64) {
        (f64::from(self.lat) / 1000.0, f64::from(self.lon) / 1000.0)
    }

    /// A flat-earth distance: good over the few hundred kilometres at which anything is decided.
    pub(crate) fn km_to(self, other: Self) -> f32 {
        let across = (self.lon - other.lon).abs();
        let across = across.min(360_000 - across) as f32;
        let east = across * ((self.lat + other.lat) as f32 / 2000.0).to_radians().cos();
        let north = (self.lat - other.lat) as f32;
        (east * east + north * north).sqrt() * KM_PER_STEP
    }

    /// Most places are ruled out by latitude alone, which takes no cosine.
    pub(crate) fn is_within(self, km: f32, of: Self) -> bool {
        (self.lat - of.lat).abs() as f32 * KM_PER_STEP <= km && self.km_to(of) <= km
    }

    /// How many steps of latitude span `km`.
    pub(crate) fn steps(km: f32) -> i32 {
        (km / KM_PER_STEP).ceil() as i32
    }

    /// The member of `points` that is nearest their mean, so that the middle of a bay is never an answer.
    pub(crate) fn most_central(points: impl Iterator<Item = Self> + Clone) -> Option<usize> {
        let (count, lat, lon) = points.clone().fold((0, 0, 0), |(count, lat, lon), point| {
            (
                count + 1,
                lat + i64::from(point.lat),
                lon + i64::from(point.lon),
            )
        });
        let mean = Self {
            lat: lat.checked_div(count)? as i32,
            lon: (lon / count) as i32,
        };
        let distances = points.map(|point| point.km_to(mean)).enumerate();
        distances
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|(index, _)| index)
    }
}
