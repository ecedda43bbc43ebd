//! The methods of the class `rimeid.Native`. The public classes check the arguments and document the
//! calls. A `long` holds an ID's 64 bits, whatever its sign.

mod calls;
mod generator;
mod handle;
mod layout;
mod process;
mod settings;
mod values;
