//! The VEX and EVEX instructions that generated code uses, under the mnemonics of Intel's manual.
//!
//! Where one mnemonic has several opcodes, a suffix tells them apart.

/// An instruction's identity, in the terms of the manual's opcode column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opcode {
    pub prefix: Prefix,
    pub map: Map,
    pub width: Width,
    pub byte: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Prefix {
    None,
    X66,
    XF3,
    XF2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Map {
    X0F = 1,
    X0F38,
    X0F3A,
}

/// The W bit, which mostly means 64-bit elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    W0,
    W1,
    /// 1 in the EVEX encoding and 0 in the VEX one. Most processors ignore it there; valgrind does
    /// not.
    EvexW1,
}

/// The encodings in which an opcode is used: AVX2's, AVX-512's, or both.
#[cfg(test)]
#[derive(Clone, Copy, PartialEq)]
pub enum Encodings {
    Vex,
    Evex,
    Both,
}

/// The first instruction for elements of 4 bytes, and the second for elements of 8.
pub fn sized(size: usize, narrow: Opcode, wide: Opcode) -> Opcode {
    if size == 8 { wide } else { narrow }
}

macro_rules! opcodes {
    ($($name:ident $encodings:ident $prefix:ident $map:ident $width:ident $byte:literal;)*) => {
        $(pub const $name: Opcode =
            Opcode { prefix: Prefix::$prefix, map: Map::$map, width: Width::$width, byte: $byte };)*

        #[cfg(test)]
        pub const ALL: &[(&str, Opcode, Encodings)] =
            &[$((stringify!($name), $name, Encodings::$encodings)),*];
    };
}

opcodes! {
    // Arithmetic on floats.
    VADDPS           Both None X0F   W0     0x58;
    VADDPD           Both X66  X0F   EvexW1 0x58;
    VSUBPS           Both None X0F   W0     0x5c;
    VSUBPD           Both X66  X0F   EvexW1 0x5c;
    VMULPS           Both None X0F   W0     0x59;
    VMULPD           Both X66  X0F   EvexW1 0x59;
    VDIVPS           Both None X0F   W0     0x5e;
    VDIVPD           Both X66  X0F   EvexW1 0x5e;
    VSQRTPS          Both None X0F   W0     0x51;
    VSQRTPD          Both X66  X0F   EvexW1 0x51;
    VMINPS           Both None X0F   W0     0x5d;
    VMINPD           Both X66  X0F   EvexW1 0x5d;
    VMAXPS           Both None X0F   W0     0x5f;
    VMAXPD           Both X66  X0F   EvexW1 0x5f;
    VCMPPS           Both None X0F   W0     0xc2;
    VCMPPD           Both X66  X0F   EvexW1 0xc2;
    VFMADD231PS      Both X66  X0F38 W0     0xb8;
    VFMADD231PD      Both X66  X0F38 W1     0xb8;
    VFNMADD231PS     Both X66  X0F38 W0     0xbc;
    VROUNDPS         Both X66  X0F3A W0     0x08;
    VROUNDPD         Both X66  X0F3A EvexW1 0x09;
    VRSQRT14PS       Evex X66  X0F38 W0     0x4e;
    VSCALEFPS        Evex X66  X0F38 W0     0x2c;
    VSCALEFPD        Evex X66  X0F38 W1     0x2c;
    VGETEXPPS        Evex X66  X0F38 W0     0x42;
    VGETEXPPD        Evex X66  X0F38 W1     0x42;
    VGETMANTPS       Evex X66  X0F3A W0     0x26;
    VGETMANTPD       Evex X66  X0F3A W1     0x26;
    VFIXUPIMMPS      Evex X66  X0F3A W0     0x54;
    VFIXUPIMMPD      Evex X66  X0F3A W1     0x54;

    // Arithmetic on integers.
    VPADDD           Both X66  X0F   W0     0xfe;
    VPADDQ           Both X66  X0F   EvexW1 0xd4;
    VPSUBD           Both X66  X0F   W0     0xfa;
    VPSUBQ           Both X66  X0F   EvexW1 0xfb;
    VPMULLD          Both X66  X0F38 W0     0x40;
    VPMULLQ          Evex X66  X0F38 W1     0x40;
    VPMULDQ          Both X66  X0F38 EvexW1 0x28;
    VPMULUDQ         Both X66  X0F   EvexW1 0xf4;
    VPMINSD          Both X66  X0F38 W0     0x39;
    VPMINSQ          Evex X66  X0F38 W1     0x39;
    VPMINUD          Both X66  X0F38 W0     0x3b;
    VPMINUQ          Evex X66  X0F38 W1     0x3b;
    VPMAXSD          Both X66  X0F38 W0     0x3d;
    VPMAXSQ          Evex X66  X0F38 W1     0x3d;
    VPMAXUD          Both X66  X0F38 W0     0x3f;
    VPMAXUQ          Evex X66  X0F38 W1     0x3f;
    VPSRAVD          Both X66  X0F38 W0     0x46;
    VPSRAVQ          Evex X66  X0F38 W1     0x46;
    VPSLLVD          Both X66  X0F38 W0     0x47;
    VPSLLVQ          Both X66  X0F38 W1     0x47;
    VPSRLVD          Both X66  X0F38 W0     0x45;
    VPSRLVQ          Both X66  X0F38 W1     0x45;
    VPLZCNTD         Evex X66  X0F38 W0     0x44;
    VPLZCNTQ         Evex X66  X0F38 W1     0x44;
    VPCMPD           Evex X66  X0F3A W0     0x1f;
    VPCMPQ           Evex X66  X0F3A W1     0x1f;
    VPCMPUD          Evex X66  X0F3A W0     0x1e;
    VPCMPUQ          Evex X66  X0F3A W1     0x1e;
    VPCMPEQD         Vex  X66  X0F   W0     0x76;
    VPCMPEQQ         Vex  X66  X0F38 W0     0x29;
    VPCMPGTD         Vex  X66  X0F   W0     0x66;
    VPCMPGTQ         Vex  X66  X0F38 W0     0x37;

    // Logic and selection.
    VPAND            Both X66  X0F   W0     0xdb;
    VPOR             Both X66  X0F   W0     0xeb;
    VPXOR            Both X66  X0F   W0     0xef;
    VXORPS           Both None X0F   W0     0x57;
    VPTERNLOGD       Evex X66  X0F3A W0     0x25;
    VPTESTMD         Evex X66  X0F38 W0     0x27;
    VPTESTMQ         Evex X66  X0F38 W1     0x27;
    VPTESTNMD        Evex XF3  X0F38 W0     0x27;
    VPTESTNMQ        Evex XF3  X0F38 W1     0x27;
    VPBLENDMB        Evex X66  X0F38 W0     0x66;
    VPBLENDMD        Evex X66  X0F38 W0     0x64;
    VPBLENDMQ        Evex X66  X0F38 W1     0x64;
    VBLENDVPS        Vex  X66  X0F3A W0     0x4a;
    VMOVMSKPS        Vex  None X0F   W0     0x50;

    // AVX-512's mask registers.
    KANDW            Vex  None X0F   W0     0x41;
    KORW             Vex  None X0F   W0     0x45;
    KXORW            Vex  None X0F   W0     0x47;
    KNOTW            Vex  None X0F   W0     0x44;
    KMOVW            Vex  None X0F   W0     0x90;
    KMOVW_STORE      Vex  None X0F   W0     0x91;
    KMOVW_TO_GENERAL Vex  None X0F   W0     0x93;
    KORTESTW         Vex  None X0F   W0     0x98;
    KMOVB_TO_GENERAL Vex  X66  X0F   W0     0x93;
    KORTESTB         Vex  X66  X0F   W0     0x98;
    KUNPCKBW         Vex  X66  X0F   W0     0x4b;
    KSHIFTRW         Vex  X66  X0F3A W1     0x30;

    // Conversions.
    VCVTPS2PD        Both None X0F   W0     0x5a;
    VCVTPD2PS        Both X66  X0F   EvexW1 0x5a;
    VCVTDQ2PS        Both None X0F   W0     0x5b;
    VCVTQQ2PS        Evex None X0F   W1     0x5b;
    VCVTDQ2PD        Both XF3  X0F   W0     0xe6;
    VCVTQQ2PD        Evex XF3  X0F   W1     0xe6;
    VCVTUDQ2PS       Evex XF2  X0F   W0     0x7a;
    VCVTUQQ2PS       Evex XF2  X0F   W1     0x7a;
    VCVTUDQ2PD       Evex XF3  X0F   W0     0x7a;
    VCVTUQQ2PD       Evex XF3  X0F   W1     0x7a;
    VCVTTPS2DQ       Both XF3  X0F   W0     0x5b;
    VCVTTPD2DQ       Both X66  X0F   EvexW1 0xe6;
    VCVTTPS2UDQ      Evex None X0F   W0     0x78;
    VCVTTPD2UDQ      Evex None X0F   W1     0x78;
    VCVTTPS2QQ       Evex X66  X0F   W0     0x7a;
    VCVTTPD2QQ       Evex X66  X0F   W1     0x7a;
    VCVTTPS2UQQ      Evex X66  X0F   W0     0x78;
    VCVTTPD2UQQ      Evex X66  X0F   W1     0x78;
    VPMOVZXBD        Both X66  X0F38 W0     0x31;
    VPMOVZXWD        Both X66  X0F38 W0     0x33;
    VPMOVSXDQ        Both X66  X0F38 W0     0x25;
    VPMOVZXDQ        Both X66  X0F38 W0     0x35;
    VPMOVQD          Evex XF3  X0F38 W0     0x35;
    VPMOVDB          Evex XF3  X0F38 W0     0x31;
    VPMOVDW          Evex XF3  X0F38 W0     0x33;
    VPACKUSWB        Vex  X66  X0F   W0     0x67;
    VPACKUSDW        Vex  X66  X0F38 W0     0x2b;
    VPACKSSWB        Vex  X66  X0F   W0     0x63;
    VPACKSSDW        Vex  X66  X0F   W0     0x6b;

    // Moves and permutations.
    VMOVAPS          Both None X0F   W0     0x28;
    VMOVUPS          Both None X0F   W0     0x10;
    VMOVUPD          Both X66  X0F   EvexW1 0x10;
    VMOVUPS_STORE    Both None X0F   W0     0x11;
    VMOVUPD_STORE    Both X66  X0F   EvexW1 0x11;
    VMOVD_STORE      Both X66  X0F   W0     0x7e;
    VMOVQ_STORE      Both X66  X0F   EvexW1 0xd6;
    VBROADCASTSS     Both X66  X0F38 W0     0x18;
    VBROADCASTSD     Both X66  X0F38 EvexW1 0x19;
    VPBROADCASTD     Both X66  X0F38 W0     0x58;
    VPGATHERDD       Both X66  X0F38 W0     0x90;
    VPGATHERDQ       Both X66  X0F38 W1     0x90;
    VPSCATTERDD      Evex X66  X0F38 W0     0xa0;
    VPSCATTERDQ      Evex X66  X0F38 W1     0xa0;
    VPSHUFD          Vex  X66  X0F   W0     0x70;
    VPERMQ           Vex  X66  X0F3A W1     0x00;
    VPERMT2D         Evex X66  X0F38 W0     0x7e;
    VPCOMPRESSD      Evex X66  X0F38 W0     0x8b;
    VEXTRACTI32X8    Evex X66  X0F3A W0     0x3b;
    VINSERTI32X8     Evex X66  X0F3A W0     0x3a;

    // For scalar code.
    VADDSS             Vex XF3  X0F   W0 0x58;
    VADDSD             Vex XF2  X0F   W0 0x58;
    VSUBSS             Vex XF3  X0F   W0 0x5c;
    VSUBSD             Vex XF2  X0F   W0 0x5c;
    VMULSS             Vex XF3  X0F   W0 0x59;
    VMULSD             Vex XF2  X0F   W0 0x59;
    VDIVSS             Vex XF3  X0F   W0 0x5e;
    VDIVSD             Vex XF2  X0F   W0 0x5e;
    VSQRTSS            Vex XF3  X0F   W0 0x51;
    VSQRTSD            Vex XF2  X0F   W0 0x51;
    VMINSS             Vex XF3  X0F   W0 0x5d;
    VMINSD             Vex XF2  X0F   W0 0x5d;
    VMAXSS             Vex XF3  X0F   W0 0x5f;
    VMAXSD             Vex XF2  X0F   W0 0x5f;
    VCMPSS             Vex XF3  X0F   W0 0xc2;
    VCMPSD             Vex XF2  X0F   W0 0xc2;
    VMOVSS             Vex XF3  X0F   W0 0x10;
    VMOVSD             Vex XF2  X0F   W0 0x10;
    VMOVSS_STORE       Vex XF3  X0F   W0 0x11;
    VMOVSD_STORE       Vex XF2  X0F   W0 0x11;
    VMOVQ_FROM_GENERAL Vex X66  X0F   W1 0x6e;
    VMOVQ_TO_GENERAL   Vex X66  X0F   W1 0x7e;
    VUCOMISS           Vex None X0F   W0 0x2e;
    VUCOMISD           Vex X66  X0F   W0 0x2e;
    VFMADD231SS        Vex X66  X0F38 W0 0xb9;
    VFMADD231SD        Vex X66  X0F38 W1 0xb9;
    VROUNDSS           Vex X66  X0F3A W0 0x0a;
    VROUNDSD           Vex X66  X0F3A W0 0x0b;
    VCVTSS2SD          Vex XF3  X0F   W0 0x5a;
    VCVTSD2SS          Vex XF2  X0F   W0 0x5a;
    VCVTSI2SS_64       Vex XF3  X0F   W1 0x2a;
    VCVTSI2SD_64       Vex XF2  X0F   W1 0x2a;
    VCVTTSS2SI_64      Vex XF3  X0F   W1 0x2c;
    VCVTTSD2SI_64      Vex XF2  X0F   W1 0x2c;
    VANDPS             Vex None X0F   W0 0x54;
    VBLENDVPD          Vex X66  X0F3A W0 0x4b;
    SHLX               Vex X66  X0F38 W0 0xf7;
    SHLX_64            Vex X66  X0F38 W1 0xf7;
    SHRX               Vex XF2  X0F38 W0 0xf7;
    SHRX_64            Vex XF2  X0F38 W1 0xf7;
    SARX               Vex XF3  X0F38 W0 0xf7;
    SARX_64            Vex XF3  X0F38 W1 0xf7;
    RORX_64            Vex XF2  X0F3A W1 0xf0;
}
