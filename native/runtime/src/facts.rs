//! What has been found on this machine, for `info` and `doctor`.

use zonda_ze::{Driver, loader};

use crate::discovery::{FAMILIES, Family};

/// Each row starts with its kind. `dev.zonda.internal.Facts` lists the kinds.
#[derive(Default)]
struct Rows(Vec<Vec<String>>);

impl Rows {
    fn add(&mut self, cells: &[&dyn ToString]) {
        self.0.push(cells.iter().map(|cell| cell.to_string()).collect());
    }

    fn add_driver(&mut self, family: &str, driver: &Driver) {
        let own_version = driver.properties().map_or(0, |properties| properties.driverVersion);
        let (name, version) = match driver.engine() {
            Some(engine) => (format!("Zonda's {engine} engine"), driver.engine_report().unwrap_or_default().version),
            None => {
                let version = format!("{}.{}.{}", own_version >> 24, own_version >> 16 & 0xff, own_version & 0xffff);
                ("A vendor's Level Zero driver".to_owned(), version)
            }
        };
        let api = format!("{}.{}", driver.api_version() >> 16, driver.api_version() & 0xffff);
        self.add(&[&"driver", &family, &name, &version, &api]);
    }

    fn add_family(&mut self, name: &str, family: &Family) {
        family.drivers.iter().for_each(|driver| self.add_driver(name, driver));
        family.notes.iter().for_each(|note| self.add(&[&"note", &name, note]));
        family.errors.iter().for_each(|error| self.add(&[&"failure", &name, error]));
        for device in &family.devices {
            for candidate in device.providers() {
                let why_not = candidate.provider.clone().and_then(|it| it.start()).err().unwrap_or_default();
                self.add(&[&"provider", &device.id(), &candidate.name, &why_not]);
            }
        }
    }
}

/// Starts every driver and provider.
pub fn gather() -> Vec<Vec<String>> {
    let mut rows = Rows::default();
    FAMILIES.iter().enumerate().for_each(|(number, name)| rows.add_family(name, Family::get(number)));
    if let Some(Ok(found)) = loader::get() {
        rows.add(&[&"loader", &found.file.display()]);
    }
    for record in zonda_vendor::records() {
        rows.add(&[&"library", &record.library, &record.setting, &record.file.unwrap_or_default().display()]);
        for attempt in record.failures {
            let kind = if attempt.absent { "absent" } else { "unusable" };
            rows.add(&[&kind, &record.library, &attempt.path.display(), &attempt.error]);
        }
    }
    rows.0
}
