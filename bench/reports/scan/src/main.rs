//! The floor for any reader: visits every XML event in the files named, and keeps nothing.

use quick_xml::{Reader, events::Event};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut events = 0_u64;
    let mut buffer = Vec::new();
    for path in std::env::args().skip(1) {
        let mut reader = Reader::from_file(path)?;
        while !matches!(reader.read_event_into(&mut buffer)?, Event::Eof) {
            events += 1;
            buffer.clear();
        }
    }
    println!("{events}");
    Ok(())
}
