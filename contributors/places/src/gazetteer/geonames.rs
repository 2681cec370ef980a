//! GeoNames' postal file: twelve tab-separated columns and no header.

use crate::countries::Country;
use compact_str::CompactString;

use crate::countries::conventions;
use crate::point::Point;

/// One line of the file.
#[derive(Clone, Debug)]
pub struct PostalPlace {
    /// The country that the postcode belongs to.
    pub country: Country,
    /// As the file spells it.
    pub postcode: CompactString,
    /// Empty where the code names no town.
    pub name: CompactString,
    /// The name and code of the state.
    pub state: [CompactString; 2],
    /// The name and code of the province or county.
    pub province: [CompactString; 2],
    /// Where it is.
    pub point: Point,
    /// Whether the file says how exact the position is. It does not for German firms' own codes.
    pub graded: bool,
}

impl PostalPlace {
    /// Reads one line's cells. A place without a position is no error, and no use.
    pub fn read(cells: &[&str]) -> Result<Option<Self>, String> {
        let [
            country,
            postcode,
            name,
            state,
            state_code,
            province,
            province_code,
            _,
            _,
            lat,
            lon,
            rest @ ..,
        ] = cells
        else {
            return Err(format!(
                "it has {} columns, and GeoNames' postal files have 12",
                cells.len()
            ));
        };
        let known = Country::new(country.trim()).filter(|&country| conventions(country).is_some());
        let country =
            known.ok_or_else(|| format!("{country:?} is not a country's two-letter code"))?;
        if lat.trim().is_empty() && lon.trim().is_empty() {
            return Ok(None);
        }
        let degrees = |cell: &str| cell.trim().replace(',', ".").parse().ok();
        let point = degrees(lat)
            .zip(degrees(lon))
            .and_then(|(lat, lon)| Point::from_degrees(lat, lon));
        let point = point
            .ok_or_else(|| format!("{lat:?} and {lon:?} are not a latitude and a longitude"))?;
        // Stored tables are split at these characters.
        let text = |cell: &str| {
            cell.trim()
                .chars()
                .map(|c| if c.is_control() || c == '|' { ' ' } else { c })
                .collect()
        };
        Ok((point != Point::default()).then(|| Self {
            country,
            postcode: text(postcode),
            name: text(name),
            state: [text(state), text(state_code)],
            province: [text(province), text(province_code)],
            point,
            graded: rest
                .first()
                .is_some_and(|accuracy| !accuracy.trim().is_empty()),
        }))
    }
}
