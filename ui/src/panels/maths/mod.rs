use crate::extensions::Feature;

pub static FEATURE: Feature = Feature::NONE;
