# Broadcom Tomahawk4. The figures are those that
# sonic-buildimage (Apache-2.0) gives for this hwsku in the T1 role.
apiVersion: railwright.dev/v1alpha1
kind: Platform
metadata: {name: dellemc-z9664f-o64}
spec:
  hwsku: DellEMC-Z9664f-O64
  platform: x86_64-dell_z9664f-r0
  # SONiC's design target for one table. No figure for this ASIC is published.
  ruleBudget: 1000
  buffers:
    pools:
      - {name: ingress_lossless_pool, type: ingress, mode: dynamic, size: 113620296, xoff: 50653696}
      - {name: egress_lossless_pool, type: egress, mode: static, size: 113620296}
    ingressLossy: {pool: ingress_lossless_pool, size: 0, staticThreshold: 113620296}
    egressLossy: {pool: egress_lossless_pool, size: 0, alphaLog2: 2}
    egressLossless: {pool: egress_lossless_pool, size: 0, staticThreshold: 113620296}
    headroom:
      - {speedGbps: 10, cableMeters: 5, size: 9144, xon: 9144, xoff: 75438, xonOffset: 9144}
      - {speedGbps: 25, cableMeters: 5, size: 9144, xon: 9144, xoff: 75438, xonOffset: 9144}
      - {speedGbps: 40, cableMeters: 5, size: 9144, xon: 9144, xoff: 91694, xonOffset: 9144}
      - {speedGbps: 50, cableMeters: 5, size: 9144, xon: 9144, xoff: 91694, xonOffset: 9144}
      - {speedGbps: 100, cableMeters: 5, size: 9144, xon: 9144, xoff: 129032, xonOffset: 9144}
      - {speedGbps: 200, cableMeters: 5, size: 9144, xon: 9144, xoff: 214122, xonOffset: 9144}
      - {speedGbps: 400, cableMeters: 5, size: 9144, xon: 9144, xoff: 371348, xonOffset: 9144}
      - {speedGbps: 10, cableMeters: 40, size: 9144, xon: 9144, xoff: 78740, xonOffset: 9144}
      - {speedGbps: 25, cableMeters: 40, size: 9144, xon: 9144, xoff: 78740, xonOffset: 9144}
      - {speedGbps: 40, cableMeters: 40, size: 9144, xon: 9144, xoff: 98298, xonOffset: 9144}
      - {speedGbps: 50, cableMeters: 40, size: 9144, xon: 9144, xoff: 98298, xonOffset: 9144}
      - {speedGbps: 100, cableMeters: 40, size: 9144, xon: 9144, xoff: 142240, xonOffset: 9144}
      - {speedGbps: 200, cableMeters: 40, size: 9144, xon: 9144, xoff: 240792, xonOffset: 9144}
      - {speedGbps: 400, cableMeters: 40, size: 9144, xon: 9144, xoff: 424434, xonOffset: 9144}
      - {speedGbps: 10, cableMeters: 300, size: 9144, xon: 9144, xoff: 103378, xonOffset: 9144}
      - {speedGbps: 25, cableMeters: 300, size: 9144, xon: 9144, xoff: 103378, xonOffset: 9144}
      - {speedGbps: 40, cableMeters: 300, size: 9144, xon: 9144, xoff: 147574, xonOffset: 9144}
      - {speedGbps: 50, cableMeters: 300, size: 9144, xon: 9144, xoff: 147574, xonOffset: 9144}
      - {speedGbps: 100, cableMeters: 300, size: 9144, xon: 9144, xoff: 240538, xonOffset: 9144}
      - {speedGbps: 200, cableMeters: 300, size: 9144, xon: 9144, xoff: 437134, xonOffset: 9144}
      - {speedGbps: 400, cableMeters: 300, size: 9144, xon: 9144, xoff: 817372, xonOffset: 9144}
  ports:
    - {name: Ethernet0, lanes: [5, 6, 7, 8], alias: fourhundredGigE1/1, index: 1, speedGbps: 400}
    - {name: Ethernet4, lanes: [9, 10, 11, 12], alias: fourhundredGigE1/2, index: 2, speedGbps: 400}
    - {name: Ethernet8, lanes: [17, 18, 19, 20], alias: fourhundredGigE1/3, index: 3, speedGbps: 400}
    - {name: Ethernet12, lanes: [25, 26, 27, 28], alias: fourhundredGigE1/4, index: 4, speedGbps: 400}
    - {name: Ethernet16, lanes: [33, 34, 35, 36], alias: fourhundredGigE1/5, index: 5, speedGbps: 400}
    - {name: Ethernet20, lanes: [41, 42, 43, 44], alias: fourhundredGigE1/6, index: 6, speedGbps: 400}
    - {name: Ethernet24, lanes: [49, 50, 51, 52], alias: fourhundredGigE1/7, index: 7, speedGbps: 400}
    - {name: Ethernet28, lanes: [57, 58, 59, 60], alias: fourhundredGigE1/8, index: 8, speedGbps: 400}
    - {name: Ethernet32, lanes: [65, 66, 67, 68], alias: fourhundredGigE1/9, index: 9, speedGbps: 400}
    - {name: Ethernet36, lanes: [73, 74, 75, 76], alias: fourhundredGigE1/10, index: 10, speedGbps: 400}
    - {name: Ethernet40, lanes: [81, 82, 83, 84], alias: fourhundredGigE1/11, index: 11, speedGbps: 400}
    - {name: Ethernet44, lanes: [89, 90, 91, 92], alias: fourhundredGigE1/12, index: 12, speedGbps: 400}
    - {name: Ethernet48, lanes: [97, 98, 99, 100], alias: fourhundredGigE1/13, index: 13, speedGbps: 400}
    - {name: Ethernet52, lanes: [105, 106, 107, 108], alias: fourhundredGigE1/14, index: 14, speedGbps: 400}
    - {name: Ethernet56, lanes: [117, 118, 119, 120], alias: fourhundredGigE1/15, index: 15, speedGbps: 400}
    - {name: Ethernet60, lanes: [121, 122, 123, 124], alias: fourhundredGigE1/16, index: 16, speedGbps: 400}
    - {name: Ethernet64, lanes: [141, 142, 143, 144], alias: fourhundredGigE1/17, index: 17, speedGbps: 400}
    - {name: Ethernet68, lanes: [129, 130, 131, 132], alias: fourhundredGigE1/18, index: 18, speedGbps: 400}
    - {name: Ethernet72, lanes: [157, 158, 159, 160], alias: fourhundredGigE1/19, index: 19, speedGbps: 400}
    - {name: Ethernet76, lanes: [149, 150, 151, 152], alias: fourhundredGigE1/20, index: 20, speedGbps: 400}
    - {name: Ethernet80, lanes: [173, 174, 175, 176], alias: fourhundredGigE1/21, index: 21, speedGbps: 400}
    - {name: Ethernet84, lanes: [165, 166, 167, 168], alias: fourhundredGigE1/22, index: 22, speedGbps: 400}
    - {name: Ethernet88, lanes: [189, 190, 191, 192], alias: fourhundredGigE1/23, index: 23, speedGbps: 400}
    - {name: Ethernet92, lanes: [181, 182, 183, 184], alias: fourhundredGigE1/24, index: 24, speedGbps: 400}
    - {name: Ethernet96, lanes: [205, 206, 207, 208], alias: fourhundredGigE1/25, index: 25, speedGbps: 400}
    - {name: Ethernet100, lanes: [197, 198, 199, 200], alias: fourhundredGigE1/26, index: 26, speedGbps: 400}
    - {name: Ethernet104, lanes: [221, 222, 223, 224], alias: fourhundredGigE1/27, index: 27, speedGbps: 400}
    - {name: Ethernet108, lanes: [213, 214, 215, 216], alias: fourhundredGigE1/28, index: 28, speedGbps: 400}
    - {name: Ethernet112, lanes: [237, 238, 239, 240], alias: fourhundredGigE1/29, index: 29, speedGbps: 400}
    - {name: Ethernet116, lanes: [229, 230, 231, 232], alias: fourhundredGigE1/30, index: 30, speedGbps: 400}
    - {name: Ethernet120, lanes: [249, 250, 251, 252], alias: fourhundredGigE1/31, index: 31, speedGbps: 400}
    - {name: Ethernet124, lanes: [245, 246, 247, 248], alias: fourhundredGigE1/32, index: 32, speedGbps: 400}
    - {name: Ethernet128, lanes: [13, 14, 15, 16], alias: fourhundredGigE1/33, index: 33, speedGbps: 400}
    - {name: Ethernet132, lanes: [1, 2, 3, 4], alias: fourhundredGigE1/34, index: 34, speedGbps: 400}
    - {name: Ethernet136, lanes: [29, 30, 31, 32], alias: fourhundredGigE1/35, index: 35, speedGbps: 400}
    - {name: Ethernet140, lanes: [21, 22, 23, 24], alias: fourhundredGigE1/36, index: 36, speedGbps: 400}
    - {name: Ethernet144, lanes: [45, 46, 47, 48], alias: fourhundredGigE1/37, index: 37, speedGbps: 400}
    - {name: Ethernet148, lanes: [37, 38, 39, 40], alias: fourhundredGigE1/38, index: 38, speedGbps: 400}
    - {name: Ethernet152, lanes: [61, 62, 63, 64], alias: fourhundredGigE1/39, index: 39, speedGbps: 400}
    - {name: Ethernet156, lanes: [53, 54, 55, 56], alias: fourhundredGigE1/40, index: 40, speedGbps: 400}
    - {name: Ethernet160, lanes: [77, 78, 79, 80], alias: fourhundredGigE1/41, index: 41, speedGbps: 400}
    - {name: Ethernet164, lanes: [69, 70, 71, 72], alias: fourhundredGigE1/42, index: 42, speedGbps: 400}
    - {name: Ethernet168, lanes: [93, 94, 95, 96], alias: fourhundredGigE1/43, index: 43, speedGbps: 400}
    - {name: Ethernet172, lanes: [85, 86, 87, 88], alias: fourhundredGigE1/44, index: 44, speedGbps: 400}
    - {name: Ethernet176, lanes: [109, 110, 111, 112], alias: fourhundredGigE1/45, index: 45, speedGbps: 400}
    - {name: Ethernet180, lanes: [101, 102, 103, 104], alias: fourhundredGigE1/46, index: 46, speedGbps: 400}
    - {name: Ethernet184, lanes: [125, 126, 127, 128], alias: fourhundredGigE1/47, index: 47, speedGbps: 400}
    - {name: Ethernet188, lanes: [113, 114, 115, 116], alias: fourhundredGigE1/48, index: 48, speedGbps: 400}
    - {name: Ethernet192, lanes: [133, 134, 135, 136], alias: fourhundredGigE1/49, index: 49, speedGbps: 400}
    - {name: Ethernet196, lanes: [137, 138, 139, 140], alias: fourhundredGigE1/50, index: 50, speedGbps: 400}
    - {name: Ethernet200, lanes: [145, 146, 147, 148], alias: fourhundredGigE1/51, index: 51, speedGbps: 400}
    - {name: Ethernet204, lanes: [153, 154, 155, 156], alias: fourhundredGigE1/52, index: 52, speedGbps: 400}
    - {name: Ethernet208, lanes: [161, 162, 163, 164], alias: fourhundredGigE1/53, index: 53, speedGbps: 400}
    - {name: Ethernet212, lanes: [169, 170, 171, 172], alias: fourhundredGigE1/54, index: 54, speedGbps: 400}
    - {name: Ethernet216, lanes: [177, 178, 179, 180], alias: fourhundredGigE1/55, index: 55, speedGbps: 400}
    - {name: Ethernet220, lanes: [185, 186, 187, 188], alias: fourhundredGigE1/56, index: 56, speedGbps: 400}
    - {name: Ethernet224, lanes: [193, 194, 195, 196], alias: fourhundredGigE1/57, index: 57, speedGbps: 400}
    - {name: Ethernet228, lanes: [201, 202, 203, 204], alias: fourhundredGigE1/58, index: 58, speedGbps: 400}
    - {name: Ethernet232, lanes: [209, 210, 211, 212], alias: fourhundredGigE1/59, index: 59, speedGbps: 400}
    - {name: Ethernet236, lanes: [217, 218, 219, 220], alias: fourhundredGigE1/60, index: 60, speedGbps: 400}
    - {name: Ethernet240, lanes: [225, 226, 227, 228], alias: fourhundredGigE1/61, index: 61, speedGbps: 400}
    - {name: Ethernet244, lanes: [233, 234, 235, 236], alias: fourhundredGigE1/62, index: 62, speedGbps: 400}
    - {name: Ethernet248, lanes: [241, 242, 243, 244], alias: fourhundredGigE1/63, index: 63, speedGbps: 400}
    - {name: Ethernet252, lanes: [253, 254, 255, 256], alias: fourhundredGigE1/64, index: 64, speedGbps: 400}
    - {name: Ethernet256, lanes: [258], alias: tenGigE1/65, index: 65, speedGbps: 10}
    - {name: Ethernet257, lanes: [257], alias: tenGigE1/66, index: 66, speedGbps: 10}
