"""The GCU's lists of hwskus, from which it infers a switch's ASIC.

Each row starts with the first supported release that lists it.
"""

from railwright.lab.twin.release import Release

# NVIDIA names must match exactly: (release, ASIC, stem, endings).
_NVIDIA = (
    ("202505", "spc1", "ACS-MSN", "2010 2100 2410 2700 2700-A1 2740"),
    ("202505", "spc1", "Mellanox-SN", "2700 2700-A1"),
    ("202505", "spc1", "Mellanox-SN2700-", "C28D8 D40C8S8 D44C10 D48C8"),
    ("202505", "spc1", "Mellanox-SN2700-A1-", "C28D8 D40C8S8 D44C10 D48C8"),
    ("202505", "spc2", "ACS-MSN", "3420 3700 3700C 3800"),
    ("202505", "spc2", "Mellanox-SN3800-", "C64 D100C12S2 D112C8 D24C52 D28C49S1 D28C50"),
    ("202505", "spc3", "ACS-", "MSN4410 MSN4600 MSN4600C MSN4700 SN4280"),
    ("202505", "spc3", "Mellanox-SN4280-", "C48 O28 O8C40 O8C80 O8V40"),
    ("202511", "spc3", "Mellanox-SN4280-", "O4X96"),
    ("202505", "spc3", "Mellanox-SN4600C-", "C64 D100C12S2 D112C8 D48C40"),
    ("202505", "spc3", "Mellanox-SN4700-", "A96C8V8 C128 O28 O32 O8C48 O8V48 V48C32 V64"),
    ("202505", "spc4", "ACS-", "SN5400 SN5600"),
    ("202505", "spc4", "Mellanox-SN5600-", "C224O8 C256S1 O128 V256"),
    ("202505", "spc4", "Mellanox-SN5610N-", "C224O8 C256S2"),
    ("202505", "spc5", "ACS-", "SN5640"),
    ("202505", "spc5", "Mellanox-SN5640-", "C448O16 C512S2"),
    ("202511", "spc5", "Mellanox-SN5640-", "C508O1X2 C512X2 O128X2"),
)

# Other vendors' names match as substrings of the hwsku, so one name covers its variants.
_OTHERS = (
    ("202505", "td2", "Arista-7050", "-QX32 -QX-32S QX32S-Q32"),
    ("202505", "td2", "", "Force10-S6000 Nexus-3164"),
    ("202505", "td3", "Arista-7050CX3-", "32C-C32 32S-C28S4 32S-C32 32S-D48C8"),
    ("202605", "td3", "Arista-7050CX3-", "32C-C28S4"),
    ("202505", "td4", "Nokia-IXR7220-", "D4-36D"),
    ("202505", "th", "Arista-7060CX-32S-", "C32 D48C8"),
    ("202505", "th", "", "Celestica-DX010-C32 Force10-S6100 Seastone-DX010"),
    ("202505", "th2", "Arista-7260CX3-", "C64 D108C10 D108C8 Q64"),
    ("202505", "th3", "Nokia-IXR7220-", "H3"),
    ("202505", "th4", "Nokia-IXR7220-H4-", "32D 64D"),
    ("202505", "th5", "Nokia-IXR7220-H5-", "32D 64D 64O"),
    ("202505", "th5", "Arista-7060X6-", "16PE-384C-B-O128S2 64DE 64PE"),
    ("202605", "th6", "Nokia-IXR7220-H6-", "64 O256 P128"),
    ("202505", "j2c+", "Nokia-IXR7250", "-X3B E-36x100G E-36x400G"),
    ("202511", "j2c+", "Arista-7800R3A-", "36DM2-D36"),
    ("202505", "q2c+", "Nokia-IXR7250-", "X1B"),
    ("202511", "q3d", "Arista-7280", "R4-32QF-32DF-64O R4K-32QF-32DF-64O"),
    ("202505", "cisco-8000", "", "Cisco-8"),
)


def recognise(hwsku: str, release: Release) -> str | None:
    """Returns the hwsku's ASIC, or None if this release's GCU does not know the hwsku."""
    hwsku = hwsku.lower()
    for families, matches in ((_NVIDIA, hwsku.__eq__), (_OTHERS, hwsku.__contains__)):
        for since, asic, stem, endings in families:
            names = (f"{stem}{ending}".lower() for ending in endings.split())
            if since <= release.version and any(map(matches, names)):
                return asic
    return None


def is_nvidia(hwsku: str) -> bool:
    return hwsku.startswith(("ACS-MSN", "ACS-SN", "Mellanox-"))
