# Tomahawk 5, 128 x 400G. Ports, pools and headroom are the figures that sonic-buildimage
# (Apache-2.0) gives for this hwsku in the T1 role.
apiVersion: railwright.dev/v1alpha1
kind: Platform
metadata: {name: arista-7060x6-64pe-b-o128}
spec:
  hwsku: Arista-7060X6-64PE-B-O128
  platform: x86_64-arista_7060x6_64pe_b
  # SONiC's design target for one table. No figure for this ASIC is published.
  ruleBudget: 1000
  knownToUpdaterSince: "202505"
  trimming: true
  buffers:
    pools:
      - {name: ingress_lossless_pool, type: ingress, mode: dynamic, size: 164505640, xoff: 22010624}
      - {name: egress_lossless_pool, type: egress, mode: static, size: 164505640}
    losslessPool: ingress_lossless_pool
    ingressLossy: {pool: ingress_lossless_pool, size: 0, staticThreshold: 82434938}
    egressLossy: {pool: egress_lossless_pool, size: 1778, alphaLog2: 0}
    egressLossless: {pool: egress_lossless_pool, size: 0, staticThreshold: 82434938}
    headroom:
      - {speedGbps: 400, cableMeters: 5, size: 18796, xon: 0, xoff: 445770, xonOffset: 3556}
      - {speedGbps: 400, cableMeters: 30, size: 8636, xon: 0, xoff: 445770, xonOffset: 3556}
      - {speedGbps: 400, cableMeters: 40, size: 18796, xon: 0, xoff: 445770, xonOffset: 3556}
      - {speedGbps: 400, cableMeters: 60, size: 8636, xon: 0, xoff: 475136, xonOffset: 3556}
      - {speedGbps: 400, cableMeters: 150, size: 18796, xon: 0, xoff: 611328, xonOffset: 3556}
      - {speedGbps: 400, cableMeters: 500, size: 8636, xon: 0, xoff: 1136396, xonOffset: 3556}
      - {speedGbps: 100, cableMeters: 5, size: 18796, xon: 0, xoff: 445770, xonOffset: 3556}
      - {speedGbps: 100, cableMeters: 30, size: 8636, xon: 0, xoff: 445770, xonOffset: 3556}
      - {speedGbps: 100, cableMeters: 40, size: 18796, xon: 0, xoff: 445770, xonOffset: 3556}
      - {speedGbps: 100, cableMeters: 60, size: 8636, xon: 0, xoff: 475136, xonOffset: 3556}
      - {speedGbps: 100, cableMeters: 150, size: 18796, xon: 0, xoff: 611328, xonOffset: 3556}
      - {speedGbps: 100, cableMeters: 500, size: 8636, xon: 0, xoff: 1136396, xonOffset: 3556}
  ports:
    - {name: Ethernet0, lanes: [17, 18, 19, 20], alias: etp1a, index: 1, speedGbps: 400, fec: rs}
    - {name: Ethernet4, lanes: [21, 22, 23, 24], alias: etp1b, index: 1, speedGbps: 400, fec: rs}
    - {name: Ethernet8, lanes: [1, 2, 3, 4], alias: etp2a, index: 2, speedGbps: 400, fec: rs}
    - {name: Ethernet12, lanes: [5, 6, 7, 8], alias: etp2b, index: 2, speedGbps: 400, fec: rs}
    - {name: Ethernet16, lanes: [9, 10, 11, 12], alias: etp3a, index: 3, speedGbps: 400, fec: rs}
    - {name: Ethernet20, lanes: [13, 14, 15, 16], alias: etp3b, index: 3, speedGbps: 400, fec: rs}
    - {name: Ethernet24, lanes: [25, 26, 27, 28], alias: etp4a, index: 4, speedGbps: 400, fec: rs}
    - {name: Ethernet28, lanes: [29, 30, 31, 32], alias: etp4b, index: 4, speedGbps: 400, fec: rs}
    - {name: Ethernet32, lanes: [57, 58, 59, 60], alias: etp5a, index: 5, speedGbps: 400, fec: rs}
    - {name: Ethernet36, lanes: [61, 62, 63, 64], alias: etp5b, index: 5, speedGbps: 400, fec: rs}
    - {name: Ethernet40, lanes: [41, 42, 43, 44], alias: etp6a, index: 6, speedGbps: 400, fec: rs}
    - {name: Ethernet44, lanes: [45, 46, 47, 48], alias: etp6b, index: 6, speedGbps: 400, fec: rs}
    - {name: Ethernet48, lanes: [33, 34, 35, 36], alias: etp7a, index: 7, speedGbps: 400, fec: rs}
    - {name: Ethernet52, lanes: [37, 38, 39, 40], alias: etp7b, index: 7, speedGbps: 400, fec: rs}
    - {name: Ethernet56, lanes: [49, 50, 51, 52], alias: etp8a, index: 8, speedGbps: 400, fec: rs}
    - {name: Ethernet60, lanes: [53, 54, 55, 56], alias: etp8b, index: 8, speedGbps: 400, fec: rs}
    - {name: Ethernet64, lanes: [89, 90, 91, 92], alias: etp9a, index: 9, speedGbps: 400, fec: rs}
    - {name: Ethernet68, lanes: [93, 94, 95, 96], alias: etp9b, index: 9, speedGbps: 400, fec: rs}
    - {name: Ethernet72, lanes: [73, 74, 75, 76], alias: etp10a, index: 10, speedGbps: 400, fec: rs}
    - {name: Ethernet76, lanes: [77, 78, 79, 80], alias: etp10b, index: 10, speedGbps: 400, fec: rs}
    - {name: Ethernet80, lanes: [65, 66, 67, 68], alias: etp11a, index: 11, speedGbps: 400, fec: rs}
    - {name: Ethernet84, lanes: [69, 70, 71, 72], alias: etp11b, index: 11, speedGbps: 400, fec: rs}
    - {name: Ethernet88, lanes: [81, 82, 83, 84], alias: etp12a, index: 12, speedGbps: 400, fec: rs}
    - {name: Ethernet92, lanes: [85, 86, 87, 88], alias: etp12b, index: 12, speedGbps: 400, fec: rs}
    - {name: Ethernet96, lanes: [121, 122, 123, 124], alias: etp13a, index: 13, speedGbps: 400, fec: rs}
    - {name: Ethernet100, lanes: [125, 126, 127, 128], alias: etp13b, index: 13, speedGbps: 400, fec: rs}
    - {name: Ethernet104, lanes: [105, 106, 107, 108], alias: etp14a, index: 14, speedGbps: 400, fec: rs}
    - {name: Ethernet108, lanes: [109, 110, 111, 112], alias: etp14b, index: 14, speedGbps: 400, fec: rs}
    - {name: Ethernet112, lanes: [97, 98, 99, 100], alias: etp15a, index: 15, speedGbps: 400, fec: rs}
    - {name: Ethernet116, lanes: [101, 102, 103, 104], alias: etp15b, index: 15, speedGbps: 400, fec: rs}
    - {name: Ethernet120, lanes: [113, 114, 115, 116], alias: etp16a, index: 16, speedGbps: 400, fec: rs}
    - {name: Ethernet124, lanes: [117, 118, 119, 120], alias: etp16b, index: 16, speedGbps: 400, fec: rs}
    - {name: Ethernet128, lanes: [153, 154, 155, 156], alias: etp17a, index: 17, speedGbps: 400, fec: rs}
    - {name: Ethernet132, lanes: [157, 158, 159, 160], alias: etp17b, index: 17, speedGbps: 400, fec: rs}
    - {name: Ethernet136, lanes: [137, 138, 139, 140], alias: etp18a, index: 18, speedGbps: 400, fec: rs}
    - {name: Ethernet140, lanes: [141, 142, 143, 144], alias: etp18b, index: 18, speedGbps: 400, fec: rs}
    - {name: Ethernet144, lanes: [129, 130, 131, 132], alias: etp19a, index: 19, speedGbps: 400, fec: rs}
    - {name: Ethernet148, lanes: [133, 134, 135, 136], alias: etp19b, index: 19, speedGbps: 400, fec: rs}
    - {name: Ethernet152, lanes: [145, 146, 147, 148], alias: etp20a, index: 20, speedGbps: 400, fec: rs}
    - {name: Ethernet156, lanes: [149, 150, 151, 152], alias: etp20b, index: 20, speedGbps: 400, fec: rs}
    - {name: Ethernet160, lanes: [185, 186, 187, 188], alias: etp21a, index: 21, speedGbps: 400, fec: rs}
    - {name: Ethernet164, lanes: [189, 190, 191, 192], alias: etp21b, index: 21, speedGbps: 400, fec: rs}
    - {name: Ethernet168, lanes: [169, 170, 171, 172], alias: etp22a, index: 22, speedGbps: 400, fec: rs}
    - {name: Ethernet172, lanes: [173, 174, 175, 176], alias: etp22b, index: 22, speedGbps: 400, fec: rs}
    - {name: Ethernet176, lanes: [161, 162, 163, 164], alias: etp23a, index: 23, speedGbps: 400, fec: rs}
    - {name: Ethernet180, lanes: [165, 166, 167, 168], alias: etp23b, index: 23, speedGbps: 400, fec: rs}
    - {name: Ethernet184, lanes: [177, 178, 179, 180], alias: etp24a, index: 24, speedGbps: 400, fec: rs}
    - {name: Ethernet188, lanes: [181, 182, 183, 184], alias: etp24b, index: 24, speedGbps: 400, fec: rs}
    - {name: Ethernet192, lanes: [217, 218, 219, 220], alias: etp25a, index: 25, speedGbps: 400, fec: rs}
    - {name: Ethernet196, lanes: [221, 222, 223, 224], alias: etp25b, index: 25, speedGbps: 400, fec: rs}
    - {name: Ethernet200, lanes: [201, 202, 203, 204], alias: etp26a, index: 26, speedGbps: 400, fec: rs}
    - {name: Ethernet204, lanes: [205, 206, 207, 208], alias: etp26b, index: 26, speedGbps: 400, fec: rs}
    - {name: Ethernet208, lanes: [193, 194, 195, 196], alias: etp27a, index: 27, speedGbps: 400, fec: rs}
    - {name: Ethernet212, lanes: [197, 198, 199, 200], alias: etp27b, index: 27, speedGbps: 400, fec: rs}
    - {name: Ethernet216, lanes: [209, 210, 211, 212], alias: etp28a, index: 28, speedGbps: 400, fec: rs}
    - {name: Ethernet220, lanes: [213, 214, 215, 216], alias: etp28b, index: 28, speedGbps: 400, fec: rs}
    - {name: Ethernet224, lanes: [249, 250, 251, 252], alias: etp29a, index: 29, speedGbps: 400, fec: rs}
    - {name: Ethernet228, lanes: [253, 254, 255, 256], alias: etp29b, index: 29, speedGbps: 400, fec: rs}
    - {name: Ethernet232, lanes: [233, 234, 235, 236], alias: etp30a, index: 30, speedGbps: 400, fec: rs}
    - {name: Ethernet236, lanes: [237, 238, 239, 240], alias: etp30b, index: 30, speedGbps: 400, fec: rs}
    - {name: Ethernet240, lanes: [225, 226, 227, 228], alias: etp31a, index: 31, speedGbps: 400, fec: rs}
    - {name: Ethernet244, lanes: [229, 230, 231, 232], alias: etp31b, index: 31, speedGbps: 400, fec: rs}
    - {name: Ethernet248, lanes: [241, 242, 243, 244], alias: etp32a, index: 32, speedGbps: 400, fec: rs}
    - {name: Ethernet252, lanes: [245, 246, 247, 248], alias: etp32b, index: 32, speedGbps: 400, fec: rs}
    - {name: Ethernet256, lanes: [273, 274, 275, 276], alias: etp33a, index: 33, speedGbps: 400, fec: rs}
    - {name: Ethernet260, lanes: [277, 278, 279, 280], alias: etp33b, index: 33, speedGbps: 400, fec: rs}
    - {name: Ethernet264, lanes: [257, 258, 259, 260], alias: etp34a, index: 34, speedGbps: 400, fec: rs}
    - {name: Ethernet268, lanes: [261, 262, 263, 264], alias: etp34b, index: 34, speedGbps: 400, fec: rs}
    - {name: Ethernet272, lanes: [265, 266, 267, 268], alias: etp35a, index: 35, speedGbps: 400, fec: rs}
    - {name: Ethernet276, lanes: [269, 270, 271, 272], alias: etp35b, index: 35, speedGbps: 400, fec: rs}
    - {name: Ethernet280, lanes: [281, 282, 283, 284], alias: etp36a, index: 36, speedGbps: 400, fec: rs}
    - {name: Ethernet284, lanes: [285, 286, 287, 288], alias: etp36b, index: 36, speedGbps: 400, fec: rs}
    - {name: Ethernet288, lanes: [313, 314, 315, 316], alias: etp37a, index: 37, speedGbps: 400, fec: rs}
    - {name: Ethernet292, lanes: [317, 318, 319, 320], alias: etp37b, index: 37, speedGbps: 400, fec: rs}
    - {name: Ethernet296, lanes: [297, 298, 299, 300], alias: etp38a, index: 38, speedGbps: 400, fec: rs}
    - {name: Ethernet300, lanes: [301, 302, 303, 304], alias: etp38b, index: 38, speedGbps: 400, fec: rs}
    - {name: Ethernet304, lanes: [289, 290, 291, 292], alias: etp39a, index: 39, speedGbps: 400, fec: rs}
    - {name: Ethernet308, lanes: [293, 294, 295, 296], alias: etp39b, index: 39, speedGbps: 400, fec: rs}
    - {name: Ethernet312, lanes: [305, 306, 307, 308], alias: etp40a, index: 40, speedGbps: 400, fec: rs}
    - {name: Ethernet316, lanes: [309, 310, 311, 312], alias: etp40b, index: 40, speedGbps: 400, fec: rs}
    - {name: Ethernet320, lanes: [345, 346, 347, 348], alias: etp41a, index: 41, speedGbps: 400, fec: rs}
    - {name: Ethernet324, lanes: [349, 350, 351, 352], alias: etp41b, index: 41, speedGbps: 400, fec: rs}
    - {name: Ethernet328, lanes: [329, 330, 331, 332], alias: etp42a, index: 42, speedGbps: 400, fec: rs}
    - {name: Ethernet332, lanes: [333, 334, 335, 336], alias: etp42b, index: 42, speedGbps: 400, fec: rs}
    - {name: Ethernet336, lanes: [321, 322, 323, 324], alias: etp43a, index: 43, speedGbps: 400, fec: rs}
    - {name: Ethernet340, lanes: [325, 326, 327, 328], alias: etp43b, index: 43, speedGbps: 400, fec: rs}
    - {name: Ethernet344, lanes: [337, 338, 339, 340], alias: etp44a, index: 44, speedGbps: 400, fec: rs}
    - {name: Ethernet348, lanes: [341, 342, 343, 344], alias: etp44b, index: 44, speedGbps: 400, fec: rs}
    - {name: Ethernet352, lanes: [377, 378, 379, 380], alias: etp45a, index: 45, speedGbps: 400, fec: rs}
    - {name: Ethernet356, lanes: [381, 382, 383, 384], alias: etp45b, index: 45, speedGbps: 400, fec: rs}
    - {name: Ethernet360, lanes: [361, 362, 363, 364], alias: etp46a, index: 46, speedGbps: 400, fec: rs}
    - {name: Ethernet364, lanes: [365, 366, 367, 368], alias: etp46b, index: 46, speedGbps: 400, fec: rs}
    - {name: Ethernet368, lanes: [353, 354, 355, 356], alias: etp47a, index: 47, speedGbps: 400, fec: rs}
    - {name: Ethernet372, lanes: [357, 358, 359, 360], alias: etp47b, index: 47, speedGbps: 400, fec: rs}
    - {name: Ethernet376, lanes: [369, 370, 371, 372], alias: etp48a, index: 48, speedGbps: 400, fec: rs}
    - {name: Ethernet380, lanes: [373, 374, 375, 376], alias: etp48b, index: 48, speedGbps: 400, fec: rs}
    - {name: Ethernet384, lanes: [409, 410, 411, 412], alias: etp49a, index: 49, speedGbps: 400, fec: rs}
    - {name: Ethernet388, lanes: [413, 414, 415, 416], alias: etp49b, index: 49, speedGbps: 400, fec: rs}
    - {name: Ethernet392, lanes: [393, 394, 395, 396], alias: etp50a, index: 50, speedGbps: 400, fec: rs}
    - {name: Ethernet396, lanes: [397, 398, 399, 400], alias: etp50b, index: 50, speedGbps: 400, fec: rs}
    - {name: Ethernet400, lanes: [385, 386, 387, 388], alias: etp51a, index: 51, speedGbps: 400, fec: rs}
    - {name: Ethernet404, lanes: [389, 390, 391, 392], alias: etp51b, index: 51, speedGbps: 400, fec: rs}
    - {name: Ethernet408, lanes: [401, 402, 403, 404], alias: etp52a, index: 52, speedGbps: 400, fec: rs}
    - {name: Ethernet412, lanes: [405, 406, 407, 408], alias: etp52b, index: 52, speedGbps: 400, fec: rs}
    - {name: Ethernet416, lanes: [441, 442, 443, 444], alias: etp53a, index: 53, speedGbps: 400, fec: rs}
    - {name: Ethernet420, lanes: [445, 446, 447, 448], alias: etp53b, index: 53, speedGbps: 400, fec: rs}
    - {name: Ethernet424, lanes: [425, 426, 427, 428], alias: etp54a, index: 54, speedGbps: 400, fec: rs}
    - {name: Ethernet428, lanes: [429, 430, 431, 432], alias: etp54b, index: 54, speedGbps: 400, fec: rs}
    - {name: Ethernet432, lanes: [417, 418, 419, 420], alias: etp55a, index: 55, speedGbps: 400, fec: rs}
    - {name: Ethernet436, lanes: [421, 422, 423, 424], alias: etp55b, index: 55, speedGbps: 400, fec: rs}
    - {name: Ethernet440, lanes: [433, 434, 435, 436], alias: etp56a, index: 56, speedGbps: 400, fec: rs}
    - {name: Ethernet444, lanes: [437, 438, 439, 440], alias: etp56b, index: 56, speedGbps: 400, fec: rs}
    - {name: Ethernet448, lanes: [473, 474, 475, 476], alias: etp57a, index: 57, speedGbps: 400, fec: rs}
    - {name: Ethernet452, lanes: [477, 478, 479, 480], alias: etp57b, index: 57, speedGbps: 400, fec: rs}
    - {name: Ethernet456, lanes: [457, 458, 459, 460], alias: etp58a, index: 58, speedGbps: 400, fec: rs}
    - {name: Ethernet460, lanes: [461, 462, 463, 464], alias: etp58b, index: 58, speedGbps: 400, fec: rs}
    - {name: Ethernet464, lanes: [449, 450, 451, 452], alias: etp59a, index: 59, speedGbps: 400, fec: rs}
    - {name: Ethernet468, lanes: [453, 454, 455, 456], alias: etp59b, index: 59, speedGbps: 400, fec: rs}
    - {name: Ethernet472, lanes: [465, 466, 467, 468], alias: etp60a, index: 60, speedGbps: 400, fec: rs}
    - {name: Ethernet476, lanes: [469, 470, 471, 472], alias: etp60b, index: 60, speedGbps: 400, fec: rs}
    - {name: Ethernet480, lanes: [505, 506, 507, 508], alias: etp61a, index: 61, speedGbps: 400, fec: rs}
    - {name: Ethernet484, lanes: [509, 510, 511, 512], alias: etp61b, index: 61, speedGbps: 400, fec: rs}
    - {name: Ethernet488, lanes: [489, 490, 491, 492], alias: etp62a, index: 62, speedGbps: 400, fec: rs}
    - {name: Ethernet492, lanes: [493, 494, 495, 496], alias: etp62b, index: 62, speedGbps: 400, fec: rs}
    - {name: Ethernet496, lanes: [481, 482, 483, 484], alias: etp63a, index: 63, speedGbps: 400, fec: rs}
    - {name: Ethernet500, lanes: [485, 486, 487, 488], alias: etp63b, index: 63, speedGbps: 400, fec: rs}
    - {name: Ethernet504, lanes: [497, 498, 499, 500], alias: etp64a, index: 64, speedGbps: 400, fec: rs}
    - {name: Ethernet508, lanes: [501, 502, 503, 504], alias: etp64b, index: 64, speedGbps: 400, fec: rs}
