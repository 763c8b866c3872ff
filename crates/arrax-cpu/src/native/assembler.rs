//! Encodes the few x86-64 instructions that routines use.

use arrax_base::DType;

use super::graph::Function;

/// A general register.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Gpr(pub u8);

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Address {
    pub base: Gpr,
    pub index: Option<Gpr>,
    pub offset: usize,
}

impl Gpr {
    pub fn plus(self, offset: usize) -> Address {
        Address { base: self, index: None, offset }
    }
}

/// A register of the kind that the instruction takes, or memory.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Register(u8),
    Memory(Address),
}

impl From<Address> for Place {
    fn from(address: Address) -> Self {
        Self::Memory(address)
    }
}

impl From<Gpr> for Place {
    fn from(register: Gpr) -> Self {
        Self::Register(register.0)
    }
}

/// The opcodes of instructions on a general register and a place.
#[derive(Clone, Copy)]
pub(super) enum Integer {
    Move = 0x8b,
    Store = 0x89,
    /// These two move one byte.
    LoadByte = 0x8a,
    StoreByte = 0x88,
    Add = 0x03,
    Subtract = 0x2b,
    /// Adds the register to the place.
    AddTo = 0x01,
    Multiply = 0x0faf,
    Xor = 0x33,
    Compare = 0x3b,
    MoveIfAbove = 0x0f47,
    LoadAddress = 0x8d,
}

/// The opcodes of jumps, after an unsigned comparison.
#[derive(Clone, Copy)]
pub(super) enum Jump {
    Always = 0xe9,
    IfBelow = 0x0f82,
    IfNotBelow = 0x0f83,
    IfNotZero = 0x0f85,
    IfNotAbove = 0x0f86,
    IfAbove = 0x0f87,
}

/// A vector instruction's table, its implied prefix and its opcode.
#[derive(Clone, Copy)]
struct Opcode(u8, u8, u8);

const NO_PREFIX: u8 = 0;
const PREFIX_66: u8 = 1;
const PREFIX_F3: u8 = 2;
const PREFIX_F2: u8 = 3;

/// The bits beside the operands: the wide form of an opcode, and vectors of 256 bits.
const WIDE: u8 = 0x80;
const LONG: u8 = 0x04;

/// The vector registers from this one on hold nothing from one function to the next. The first
/// three are for its arguments.
pub(super) const FIRST_TEMPORARY: u8 = 12;
pub(super) const SCRATCH: u8 = 15;

pub(super) struct Assembler {
    pub code: Vec<u8>,
    pub lane_bytes: usize,
}

impl Assembler {
    pub fn integer(&mut self, instruction: Integer, register: Gpr, place: impl Into<Place>) {
        self.legacy(instruction as u16, register.0, place.into());
    }

    pub fn shift_right(&mut self, register: Gpr, count: u32) {
        self.legacy(0xc1, 5, register.into());
        self.code.push(count as u8);
    }

    pub fn decrement(&mut self, register: Gpr) {
        self.legacy(0xff, 1, register.into());
    }

    pub fn prefetch(&mut self, address: Address) {
        self.legacy(0x0f18, 1, address.into());
    }

    /// Jumps to a position in the code.
    pub fn jump_back(&mut self, jump: Jump, target: usize) {
        let from = self.jump(jump);
        self.aim(from, target);
    }

    /// A jump that [`Self::land`] will give its target.
    pub fn jump(&mut self, jump: Jump) -> usize {
        self.opcode(jump as u16);
        self.code.extend([0; 4]);
        self.code.len()
    }

    pub fn land(&mut self, from: usize) {
        self.aim(from, self.code.len());
    }

    /// Clears the upper halves of the vectors, for the sake of older code, and returns.
    pub fn finish(mut self) -> Vec<u8> {
        self.code.extend([0xc5, 0xf8, 0x77, 0xc3]);
        self.code
    }

    pub fn load(&mut self, target: u8, source: Place) {
        if source != Place::Register(target) {
            self.vector(Opcode(1, NO_PREFIX, 0x10), target, 0, source);
        }
    }

    pub fn store(&mut self, target: Address, source: u8) {
        self.vector(Opcode(1, NO_PREFIX, 0x11), source, 0, target.into());
    }

    /// Stores the first 4, 8, 16 or 32 bytes of a vector.
    pub fn store_start(&mut self, target: Address, source: u8, bytes: usize) {
        let prefix = match bytes {
            4 => PREFIX_F3,
            8 => PREFIX_F2,
            16 => NO_PREFIX,
            _ => return self.store(target, source),
        };
        self.vex(Opcode(1, prefix, 0x11), 0, source, 0, target.into());
    }

    pub fn load_masked(&mut self, target: u8, mask: u8, source: Address) {
        self.vector(Opcode(2, PREFIX_66, 0x2c), target, mask, source.into());
    }

    pub fn store_masked(&mut self, target: Address, mask: u8, source: u8) {
        self.vector(Opcode(2, PREFIX_66, 0x2e), source, mask, target.into());
    }

    /// Repeats the first 1, 2, 4 or 8 bytes of the source.
    pub fn broadcast(&mut self, target: u8, source: Place, bytes: usize) {
        let opcode = [0x78, 0x79, 0x18, 0x19][bytes.ilog2() as usize];
        self.vector(Opcode(2, PREFIX_66, opcode), target, 0, source);
    }

    /// The register that holds an argument, which is loaded to a temporary one if need be.
    pub fn held(&mut self, arguments: &[Place], position: usize) -> u8 {
        if let Place::Register(register) = arguments[position] {
            return register;
        }
        // Equal arguments share a temporary, and it is that of the first.
        let first = arguments.iter().position(|&other| other == arguments[position]);
        let temporary = FIRST_TEMPORARY + first.unwrap_or(position) as u8;
        self.load(temporary, arguments[position]);
        temporary
    }

    /// Computes a function into `target`, which may be one of its arguments.
    pub fn apply(&mut self, function: Function, target: u8, arguments: &[Place]) {
        let double = u8::from(self.is_double());
        let float = |opcode| Opcode(1, if double == 1 { PREFIX_66 } else { NO_PREFIX }, opcode);
        // For lanes of 16, 32 and 64 bits. A high byte names the second table.
        let lanes = self.lane_bytes.ilog2() as usize - 1;
        let bits = |opcodes: [u16; 3]| {
            let [table, opcode] = opcodes[lanes].to_be_bytes();
            Opcode(if table == 0 { 1 } else { 2 }, PREFIX_66, opcode)
        };
        let opcode = match function {
            Function::Add => float(0x58),
            Function::Subtract => float(0x5c),
            Function::Multiply => float(0x59),
            Function::Divide => float(0x5e),
            Function::Greater => float(0x5f),
            Function::Lesser => float(0x5d),
            Function::And => float(0x54),
            Function::AndNot => float(0x55),
            Function::Or => float(0x56),
            Function::Xor => float(0x57),
            Function::Compare(_) => float(0xc2),
            Function::AddBits => bits([0xfd, 0xfe, 0xd4]),
            Function::SubtractBits => bits([0xf9, 0xfa, 0xfb]),
            Function::MultiplyBits => bits([0xd5, 0x3840, 0xf4]),
            Function::EqualBits => bits([0x75, 0x76, 0x3829]),
            Function::GreaterBits => bits([0x65, 0x66, 0x3837]),
            Function::PickBytes => bits([0x3800; 3]),
            Function::MultiplyHigh if self.lane_bytes == 2 => Opcode(1, PREFIX_66, 0xe4),
            Function::MultiplyHigh => return self.multiply_high(target, arguments),
            Function::ShiftRightBy => {
                return self.shift_by(bits([0xd1, 0x3845, 0x3845]), target, arguments);
            }
            Function::ShiftSignedBy => {
                return self.shift_by(bits([0xe1, 0x3846, 0x3846]), target, arguments);
            }
            Function::ShiftLeftBy => {
                return self.shift_by(bits([0xf1, 0x3847, 0x3847]), target, arguments);
            }
            Function::FromInt32 => return self.vector(float(0x5b), target, 0, arguments[0]),
            Function::Sqrt => return self.vector(float(0x51), target, 0, arguments[0]),
            Function::Copy => return self.load(target, arguments[0]),
            Function::MulAdd => return self.mul_add(target, arguments),
            Function::Narrow => {
                self.vector(Opcode(1, PREFIX_66, 0x5a), target, 0, arguments[0]);
                return self.broadcast(target, Place::Register(target), 4);
            }
            Function::Widen(dtype) => return self.widen(dtype, target, arguments[0]),
            Function::ConvertTo(dtype) => return self.convert_to(dtype, target, arguments),
            Function::JoinHalves(bytes) => return self.join_halves(bytes, target, arguments),
            Function::Maximum | Function::Minimum => {
                // The instruction gives its second argument if either is NaN.
                let [first, scratch] = [self.held(arguments, 0), SCRATCH].map(Place::Register);
                self.apply(Function::UNORDERED, SCRATCH, &[first, first]);
                let second = Place::Register(self.held(arguments, 1));
                self.apply(Function::Select, SCRATCH, &[scratch, first, second]);
                let plain = if function == Function::Maximum {
                    Function::Greater
                } else {
                    Function::Lesser
                };
                return self.apply(plain, target, &[first, scratch]);
            }
            Function::ShiftLeft(count) | Function::ShiftRight(count) => {
                let direction = if function == Function::ShiftLeft(count) { 6 } else { 2 };
                let source = Place::Register(self.held(arguments, 0));
                self.vector(bits([0x71, 0x72, 0x73]), direction, target, source);
                return self.code.push(count);
            }
            Function::Round(direction) => {
                return self.third([0x08 + double, direction], target, 0, arguments[0]);
            }
            Function::Swap(4) => return self.third([0x04, 0b1011_0001], target, 0, arguments[0]),
            Function::Swap(8) => return self.third([0x04, 0b0100_1110], target, 0, arguments[0]),
            Function::Swap(_) => {
                let source = self.held(arguments, 0);
                return self.third([0x06, 1], target, source, Place::Register(source));
            }
            Function::Select => {
                let (mask, otherwise) = (self.held(arguments, 0), self.held(arguments, 2));
                let opcode = if self.lane_bytes == 2 { 0x4c } else { 0x4a };
                return self.third([opcode, mask << 4], target, otherwise, arguments[1]);
            }
        };
        let commutes = matches!(function, Function::Add | Function::Multiply);
        let first = usize::from(commutes && matches!(arguments[0], Place::Memory(_)));
        let held = self.held(arguments, first);
        self.vector(opcode, target, held, arguments[1 - first]);
        if let Function::Compare(comparison) = function {
            self.code.push(comparison);
        }
    }

    fn is_double(&self) -> bool {
        self.lane_bytes == 8
    }

    /// Takes the odd and the even lanes of 32 bits in turn. `b` is the same in all of them.
    fn multiply_high(&mut self, target: u8, arguments: &[Place]) {
        let (multiply, odd_to_even) = (Opcode(1, PREFIX_66, 0xf4), Opcode(1, PREFIX_F3, 0x16));
        let (a, b) = (self.held(arguments, 0), arguments[1]);
        self.vector(odd_to_even, SCRATCH, 0, Place::Register(a));
        self.vector(multiply, SCRATCH, SCRATCH, b);
        self.vector(multiply, target, a, b);
        self.vector(odd_to_even, target, 0, Place::Register(target));
        self.third([0x02, 0b1010_1010], target, target, Place::Register(SCRATCH));
    }

    fn shift_by(&mut self, opcode: Opcode, target: u8, arguments: &[Place]) {
        let (held, width) = (self.held(arguments, 0), if self.is_double() { WIDE } else { 0 });
        self.vex(opcode, width | LONG, target, held, arguments[1]);
    }

    fn widen(&mut self, dtype: DType, target: u8, source: Place) {
        // The opcodes for 16, 32 and 64 bits follow one another.
        let extension = |first| Opcode(2, PREFIX_66, first + self.lane_bytes.ilog2() as u8 - 1);
        let opcode = match dtype {
            DType::Int8 => extension(0x20),
            DType::UInt8 => extension(0x30),
            DType::Int16 => extension(0x22),
            DType::UInt16 => extension(0x32),
            DType::Int32 => Opcode(2, PREFIX_66, 0x25),
            DType::UInt32 => Opcode(2, PREFIX_66, 0x35),
            DType::Float16 => Opcode(2, PREFIX_66, 0x13),
            _ => Opcode(1, NO_PREFIX, 0x5a),
        };
        self.vector(opcode, target, 0, source);
    }

    fn convert_to(&mut self, dtype: DType, target: u8, arguments: &[Place]) {
        let opcode = match dtype {
            DType::Float16 => {
                let source = self.held(arguments, 0);
                return self.third([0x1d, 0], source, 0, Place::Register(target));
            }
            DType::Float32 => Opcode(1, PREFIX_66, 0x5a),
            _ if self.is_double() => Opcode(1, PREFIX_66, 0xe6),
            _ => Opcode(1, PREFIX_F3, 0x5b),
        };
        self.vector(opcode, target, 0, arguments[0]);
    }

    fn join_halves(&mut self, bytes: u8, target: u8, arguments: &[Place]) {
        let (source, upper_half) = (self.held(arguments, 0), Place::Register(SCRATCH));
        let interleave = [0x61, 0x62, 0x6c][bytes.ilog2() as usize - 1];
        self.third([0x19, 1], source, 0, upper_half);
        self.vex(Opcode(1, PREFIX_66, interleave), 0, target, source, upper_half);
    }

    /// The instruction overwrites one of its arguments, and has a form for each.
    fn mul_add(&mut self, target: u8, arguments: &[Place]) {
        let (opcode, held, other) = match arguments[..2]
            .iter()
            .position(|&factor| factor == Place::Register(target))
        {
            Some(own) if matches!(arguments[1 - own], Place::Memory(_)) => (0x98, 2, 1 - own),
            Some(own) => (0xa8, 1 - own, 2),
            None => {
                self.load(target, arguments[2]);
                if matches!(arguments[0], Place::Memory(_)) { (0xb8, 1, 0) } else { (0xb8, 0, 1) }
            }
        };
        let (held, width) = (self.held(arguments, held), if self.is_double() { WIDE } else { 0 });
        self.vex(Opcode(2, PREFIX_66, opcode), width | LONG, target, held, arguments[other]);
    }

    /// An instruction of the third table, which ends in a byte of data.
    fn third(&mut self, [opcode, data]: [u8; 2], target: u8, first: u8, second: Place) {
        self.vector(Opcode(3, PREFIX_66, opcode), target, first, second);
        self.code.push(data);
    }

    fn vector(&mut self, opcode: Opcode, target: u8, first: u8, second: Place) {
        self.vex(opcode, LONG, target, first, second);
    }

    fn vex(
        &mut self,
        Opcode(table, prefix, opcode): Opcode,
        flags: u8,
        register: u8,
        other: u8,
        place: Place,
    ) {
        let high_bits = !extensions(register, place) << 5;
        self.code.extend([0xc4, high_bits | table, flags | (!other & 15) << 3 | prefix, opcode]);
        self.operands(register, place);
    }

    fn legacy(&mut self, opcode: u16, register: u8, place: Place) {
        self.code.push(0x48 | extensions(register, place));
        self.opcode(opcode);
        self.operands(register, place);
    }

    fn opcode(&mut self, opcode: u16) {
        self.code.extend(opcode.to_be_bytes().into_iter().skip(usize::from(opcode <= 0xff)));
    }

    fn operands(&mut self, register: u8, place: Place) {
        const NO_INDEX: Gpr = Gpr(4);
        let fields = |mode: u8, middle: u8, last: u8| mode << 6 | (middle & 7) << 3 | last & 7;
        match place {
            Place::Register(other) => self.code.push(fields(3, register, other)),
            Place::Memory(Address { base, index, offset }) => {
                let (mode, length) = if offset < 128 { (1, 1) } else { (2, 4) };
                let index = index.unwrap_or(NO_INDEX);
                self.code.extend([fields(mode, register, 4), fields(0, index.0, base.0)]);
                self.code.extend(&(offset as u32).to_le_bytes()[..length]);
            }
        }
    }

    fn aim(&mut self, from: usize, target: usize) {
        let distance = target as i32 - from as i32;
        self.code[from - 4..from].copy_from_slice(&distance.to_le_bytes());
    }
}

/// The fourth bits of an instruction's register, index and base.
fn extensions(register: u8, place: Place) -> u8 {
    let (index, base) = match place {
        Place::Register(other) => (0, other),
        Place::Memory(Address { base, index, .. }) => (index.map_or(0, |index| index.0), base.0),
    };
    (register >> 3) << 2 | (index >> 3) << 1 | base >> 3
}
