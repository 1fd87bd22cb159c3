//! Moments as places in the year, the week and the day.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, Timelike};
use serde::{Deserialize, Serialize};

use super::ScalarEncoder;
use crate::cortical::Sdr;
use crate::{Error, Result, ensure};

/// Days from Monday.
const FRIDAY: u32 = 4;
/// A year that has every date.
const LEAP_YEAR: i32 = 2000;

/// One part of a date's code.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct DateField {
    /// How many bits are active.
    pub bits: u32,
    /// How far apart two moments must be to share none, in the field's own unit.
    pub radius: f64,
}

/// Encodes a moment. The fields that are present stand side by side, in this order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DateEncoder {
    /// The day of the year.
    pub season: Option<DateField>,
    /// The day of the week, Monday first.
    pub day_of_week: Option<DateField>,
    /// Whether it is between Friday 18:00 and the end of Sunday.
    pub weekend: Option<DateField>,
    /// Whether the day is one of `days`.
    pub custom_days: Option<DateField>,
    /// Whether the day is one of `holidays`. It slides in over the day before and out after.
    pub holiday: Option<DateField>,
    /// The hour.
    pub time_of_day: Option<DateField>,
    /// Whether `day_of_week` slides with the clock, passing the day's own code at noon.
    pub smooth_week: bool,
    /// Days of the week, Monday being 0.
    pub days: Vec<u32>,
    /// Each a year, or none for every year, then a month and a day.
    pub holidays: Vec<(Option<i32>, u32, u32)>,
}

type Reading = fn(&DateEncoder, NaiveDateTime) -> f64;

impl DateEncoder {
    /// Each field that is present, as an encoder and the number that it encodes.
    fn fields(&self) -> impl Iterator<Item = Result<(ScalarEncoder, Reading)>> {
        let fields: [(_, f64, bool, Reading); 6] = [
            (self.season, 366.0, true, |_, at| at.ordinal0().into()),
            (self.day_of_week, 7.0, true, Self::place_in_week),
            (self.weekend, 1.0, false, |_, at| ((weekday(at), hour(at)) > (FRIDAY, 18.0)).into()),
            (self.custom_days, 1.0, false, |this, at| this.days.contains(&weekday(at)).into()),
            (self.holiday, 2.0, true, Self::place_in_holiday),
            (self.time_of_day, 24.0, true, |_, at| hour(at)),
        ];
        fields.into_iter().filter_map(|(field, maximum, periodic, reading)| {
            let DateField { bits, radius } = field?;
            let encoder =
                ScalarEncoder::new(0.0, maximum, bits, radius / f64::from(bits), periodic);
            Some(encoder.map(|encoder| (encoder, reading)))
        })
    }

    fn place_in_week(&self, at: NaiveDateTime) -> f64 {
        let past_noon = if self.smooth_week { hour(at) / 24.0 - 0.5 } else { 0.0 };
        (f64::from(weekday(at)) + past_noon).rem_euclid(7.0)
    }

    fn place_in_holiday(&self, at: NaiveDateTime) -> f64 {
        let is_holiday = |date: NaiveDate| {
            self.holidays.iter().any(|&(year, month, day)| {
                (year.unwrap_or(date.year()), month, day) == (date.year(), date.month(), date.day())
            })
        };
        match at.date() {
            today if is_holiday(today) => 1.0,
            today if today.succ_opt().is_some_and(is_holiday) => hour(at) / 24.0,
            today if today.pred_opt().is_some_and(is_holiday) => 1.0 + hour(at) / 24.0,
            _ => 0.0,
        }
    }

    pub(super) fn size(&self) -> Result<u64> {
        ensure!(self.fields().next().is_some(), "a date encoder needs at least one field");
        ensure!(self.days.iter().all(|&day| day < 7), "days go from 0 to 6, got {:?}", self.days);
        for &(year, month, day) in &self.holidays {
            let date = NaiveDate::from_ymd_opt(year.unwrap_or(LEAP_YEAR), month, day);
            ensure!(date.is_some(), "a holiday cannot be on day {day} of month {month}");
        }
        self.fields().map(|field| Ok(u64::from(field?.0.size()))).sum()
    }

    /// The SDR for a moment given in seconds since 1970 on the local clock.
    pub fn encode(&self, seconds: f64) -> Result<Sdr> {
        let at = DateTime::from_timestamp(seconds.floor() as i64, 0)
            .ok_or_else(|| Error::Invalid(format!("{seconds} seconds since 1970 is no date")))?;
        let codes = self.fields().map(|field| {
            let (encoder, reading) = field?;
            encoder.encode(if seconds.is_nan() { seconds } else { reading(self, at.naive_utc()) })
        });
        Sdr::concatenate(&codes.collect::<Result<Vec<_>>>()?)
    }
}

fn weekday(at: NaiveDateTime) -> u32 {
    at.weekday().num_days_from_monday()
}

fn hour(at: NaiveDateTime) -> f64 {
    f64::from(at.num_seconds_from_midnight()) / 3600.0
}
