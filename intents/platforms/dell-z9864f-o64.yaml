# Broadcom Tomahawk5. The figures are those that
# sonic-buildimage (Apache-2.0) gives for this hwsku in the T1 role.
apiVersion: railwright.dev/v1alpha1
kind: Platform
metadata: {name: dell-z9864f-o64}
spec:
  hwsku: Dell-Z9864f-O64
  platform: x86_64-dell_z9864f-r0
  # SONiC's design target for one table. No figure for this ASIC is published.
  ruleBudget: 1000
  buffers:
    pools:
      - {name: ingress_lossless_pool, type: ingress, mode: dynamic, size: 162539680, xoff: 33374584}
      - {name: egress_lossless_pool, type: egress, mode: static, size: 162539680}
    ingressLossy: {pool: ingress_lossless_pool, size: 0, staticThreshold: 165867080}
    egressLossy: {pool: egress_lossless_pool, size: 1778, alphaLog2: 0}
    egressLossless: {pool: egress_lossless_pool, size: 0, staticThreshold: 165867080}
    headroom:
      - {speedGbps: 10, cableMeters: 5, size: 18796, xon: 0, xoff: 91440, xonOffset: 3556}
      - {speedGbps: 25, cableMeters: 5, size: 18796, xon: 0, xoff: 91440, xonOffset: 3556}
      - {speedGbps: 40, cableMeters: 5, size: 18796, xon: 0, xoff: 106934, xonOffset: 3556}
      - {speedGbps: 50, cableMeters: 5, size: 18796, xon: 0, xoff: 106934, xonOffset: 3556}
      - {speedGbps: 100, cableMeters: 5, size: 18796, xon: 0, xoff: 147066, xonOffset: 3556}
      - {speedGbps: 200, cableMeters: 5, size: 18796, xon: 0, xoff: 229362, xonOffset: 3556}
      - {speedGbps: 400, cableMeters: 5, size: 18796, xon: 0, xoff: 393192, xonOffset: 3556}
      - {speedGbps: 800, cableMeters: 5, size: 18796, xon: 0, xoff: 729488, xonOffset: 3556}
      - {speedGbps: 10, cableMeters: 40, size: 18796, xon: 0, xoff: 94742, xonOffset: 3556}
      - {speedGbps: 25, cableMeters: 40, size: 18796, xon: 0, xoff: 94742, xonOffset: 3556}
      - {speedGbps: 40, cableMeters: 40, size: 18796, xon: 0, xoff: 113538, xonOffset: 3556}
      - {speedGbps: 50, cableMeters: 40, size: 18796, xon: 0, xoff: 113538, xonOffset: 3556}
      - {speedGbps: 100, cableMeters: 40, size: 18796, xon: 0, xoff: 160274, xonOffset: 3556}
      - {speedGbps: 200, cableMeters: 40, size: 18796, xon: 0, xoff: 255778, xonOffset: 3556}
      - {speedGbps: 400, cableMeters: 40, size: 18796, xon: 0, xoff: 446024, xonOffset: 3556}
      - {speedGbps: 800, cableMeters: 40, size: 18796, xon: 0, xoff: 835406, xonOffset: 3556}
      - {speedGbps: 10, cableMeters: 300, size: 18796, xon: 0, xoff: 258572, xonOffset: 3556}
      - {speedGbps: 25, cableMeters: 300, size: 18796, xon: 0, xoff: 258572, xonOffset: 3556}
      - {speedGbps: 40, cableMeters: 300, size: 18796, xon: 0, xoff: 258572, xonOffset: 3556}
      - {speedGbps: 50, cableMeters: 300, size: 18796, xon: 0, xoff: 258572, xonOffset: 3556}
      - {speedGbps: 100, cableMeters: 300, size: 18796, xon: 0, xoff: 258572, xonOffset: 3556}
      - {speedGbps: 200, cableMeters: 300, size: 18796, xon: 0, xoff: 452374, xonOffset: 3556}
      - {speedGbps: 400, cableMeters: 300, size: 18796, xon: 0, xoff: 839216, xonOffset: 3556}
      - {speedGbps: 800, cableMeters: 300, size: 18796, xon: 0, xoff: 1621536, xonOffset: 3556}
  ports:
    - {name: Ethernet0, lanes: [1, 2, 3, 4, 5, 6, 7, 8], alias: etp1, index: 1, speedGbps: 800}
    - {name: Ethernet8, lanes: [17, 18, 19, 20, 21, 22, 23, 24], alias: etp2, index: 2, speedGbps: 800}
    - {name: Ethernet16, lanes: [33, 34, 35, 36, 37, 38, 39, 40], alias: etp3, index: 3, speedGbps: 800}
    - {name: Ethernet24, lanes: [49, 50, 51, 52, 53, 54, 55, 56], alias: etp4, index: 4, speedGbps: 800}
    - {name: Ethernet32, lanes: [65, 66, 67, 68, 69, 70, 71, 72], alias: etp5, index: 5, speedGbps: 800}
    - {name: Ethernet40, lanes: [81, 82, 83, 84, 85, 86, 87, 88], alias: etp6, index: 6, speedGbps: 800}
    - {name: Ethernet48, lanes: [97, 98, 99, 100, 101, 102, 103, 104], alias: etp7, index: 7, speedGbps: 800}
    - {name: Ethernet56, lanes: [113, 114, 115, 116, 117, 118, 119, 120], alias: etp8, index: 8, speedGbps: 800}
    - {name: Ethernet64, lanes: [129, 130, 131, 132, 133, 134, 135, 136], alias: etp9, index: 9, speedGbps: 800}
    - {name: Ethernet72, lanes: [145, 146, 147, 148, 149, 150, 151, 152], alias: etp10, index: 10, speedGbps: 800}
    - {name: Ethernet80, lanes: [161, 162, 163, 164, 165, 166, 167, 168], alias: etp11, index: 11, speedGbps: 800}
    - {name: Ethernet88, lanes: [177, 178, 179, 180, 181, 182, 183, 184], alias: etp12, index: 12, speedGbps: 800}
    - {name: Ethernet96, lanes: [193, 194, 195, 196, 197, 198, 199, 200], alias: etp13, index: 13, speedGbps: 800}
    - {name: Ethernet104, lanes: [209, 210, 211, 212, 213, 214, 215, 216], alias: etp14, index: 14, speedGbps: 800}
    - {name: Ethernet112, lanes: [233, 234, 235, 236, 237, 238, 239, 240], alias: etp15, index: 15, speedGbps: 800}
    - {name: Ethernet120, lanes: [249, 250, 251, 252, 253, 254, 255, 256], alias: etp16, index: 16, speedGbps: 800}
    - {name: Ethernet128, lanes: [257, 258, 259, 260, 261, 262, 263, 264], alias: etp17, index: 17, speedGbps: 800}
    - {name: Ethernet136, lanes: [273, 274, 275, 276, 277, 278, 279, 280], alias: etp18, index: 18, speedGbps: 800}
    - {name: Ethernet144, lanes: [297, 298, 299, 300, 301, 302, 303, 304], alias: etp19, index: 19, speedGbps: 800}
    - {name: Ethernet152, lanes: [313, 314, 315, 316, 317, 318, 319, 320], alias: etp20, index: 20, speedGbps: 800}
    - {name: Ethernet160, lanes: [329, 330, 331, 332, 333, 334, 335, 336], alias: etp21, index: 21, speedGbps: 800}
    - {name: Ethernet168, lanes: [345, 346, 347, 348, 349, 350, 351, 352], alias: etp22, index: 22, speedGbps: 800}
    - {name: Ethernet176, lanes: [361, 362, 363, 364, 365, 366, 367, 368], alias: etp23, index: 23, speedGbps: 800}
    - {name: Ethernet184, lanes: [377, 378, 379, 380, 381, 382, 383, 384], alias: etp24, index: 24, speedGbps: 800}
    - {name: Ethernet192, lanes: [393, 394, 395, 396, 397, 398, 399, 400], alias: etp25, index: 25, speedGbps: 800}
    - {name: Ethernet200, lanes: [409, 410, 411, 412, 413, 414, 415, 416], alias: etp26, index: 26, speedGbps: 800}
    - {name: Ethernet208, lanes: [425, 426, 427, 428, 429, 430, 431, 432], alias: etp27, index: 27, speedGbps: 800}
    - {name: Ethernet216, lanes: [441, 442, 443, 444, 445, 446, 447, 448], alias: etp28, index: 28, speedGbps: 800}
    - {name: Ethernet224, lanes: [457, 458, 459, 460, 461, 462, 463, 464], alias: etp29, index: 29, speedGbps: 800}
    - {name: Ethernet232, lanes: [473, 474, 475, 476, 477, 478, 479, 480], alias: etp30, index: 30, speedGbps: 800}
    - {name: Ethernet240, lanes: [489, 490, 491, 492, 493, 494, 495, 496], alias: etp31, index: 31, speedGbps: 800}
    - {name: Ethernet248, lanes: [505, 506, 507, 508, 509, 510, 511, 512], alias: etp32, index: 32, speedGbps: 800}
    - {name: Ethernet256, lanes: [25, 26, 27, 28, 29, 30, 31, 32], alias: etp33, index: 33, speedGbps: 800}
    - {name: Ethernet264, lanes: [9, 10, 11, 12, 13, 14, 15, 16], alias: etp34, index: 34, speedGbps: 800}
    - {name: Ethernet272, lanes: [57, 58, 59, 60, 61, 62, 63, 64], alias: etp35, index: 35, speedGbps: 800}
    - {name: Ethernet280, lanes: [41, 42, 43, 44, 45, 46, 47, 48], alias: etp36, index: 36, speedGbps: 800}
    - {name: Ethernet288, lanes: [89, 90, 91, 92, 93, 94, 95, 96], alias: etp37, index: 37, speedGbps: 800}
    - {name: Ethernet296, lanes: [73, 74, 75, 76, 77, 78, 79, 80], alias: etp38, index: 38, speedGbps: 800}
    - {name: Ethernet304, lanes: [121, 122, 123, 124, 125, 126, 127, 128], alias: etp39, index: 39, speedGbps: 800}
    - {name: Ethernet312, lanes: [105, 106, 107, 108, 109, 110, 111, 112], alias: etp40, index: 40, speedGbps: 800}
    - {name: Ethernet320, lanes: [153, 154, 155, 156, 157, 158, 159, 160], alias: etp41, index: 41, speedGbps: 800}
    - {name: Ethernet328, lanes: [137, 138, 139, 140, 141, 142, 143, 144], alias: etp42, index: 42, speedGbps: 800}
    - {name: Ethernet336, lanes: [185, 186, 187, 188, 189, 190, 191, 192], alias: etp43, index: 43, speedGbps: 800}
    - {name: Ethernet344, lanes: [169, 170, 171, 172, 173, 174, 175, 176], alias: etp44, index: 44, speedGbps: 800}
    - {name: Ethernet352, lanes: [217, 218, 219, 220, 221, 222, 223, 224], alias: etp45, index: 45, speedGbps: 800}
    - {name: Ethernet360, lanes: [201, 202, 203, 204, 205, 206, 207, 208], alias: etp46, index: 46, speedGbps: 800}
    - {name: Ethernet368, lanes: [241, 242, 243, 244, 245, 246, 247, 248], alias: etp47, index: 47, speedGbps: 800}
    - {name: Ethernet376, lanes: [225, 226, 227, 228, 229, 230, 231, 232], alias: etp48, index: 48, speedGbps: 800}
    - {name: Ethernet384, lanes: [281, 282, 283, 284, 285, 286, 287, 288], alias: etp49, index: 49, speedGbps: 800}
    - {name: Ethernet392, lanes: [265, 266, 267, 268, 269, 270, 271, 272], alias: etp50, index: 50, speedGbps: 800}
    - {name: Ethernet400, lanes: [305, 306, 307, 308, 309, 310, 311, 312], alias: etp51, index: 51, speedGbps: 800}
    - {name: Ethernet408, lanes: [289, 290, 291, 292, 293, 294, 295, 296], alias: etp52, index: 52, speedGbps: 800}
    - {name: Ethernet416, lanes: [337, 338, 339, 340, 341, 342, 343, 344], alias: etp53, index: 53, speedGbps: 800}
    - {name: Ethernet424, lanes: [321, 322, 323, 324, 325, 326, 327, 328], alias: etp54, index: 54, speedGbps: 800}
    - {name: Ethernet432, lanes: [369, 370, 371, 372, 373, 374, 375, 376], alias: etp55, index: 55, speedGbps: 800}
    - {name: Ethernet440, lanes: [353, 354, 355, 356, 357, 358, 359, 360], alias: etp56, index: 56, speedGbps: 800}
    - {name: Ethernet448, lanes: [401, 402, 403, 404, 405, 406, 407, 408], alias: etp57, index: 57, speedGbps: 800}
    - {name: Ethernet456, lanes: [385, 386, 387, 388, 389, 390, 391, 392], alias: etp58, index: 58, speedGbps: 800}
    - {name: Ethernet464, lanes: [433, 434, 435, 436, 437, 438, 439, 440], alias: etp59, index: 59, speedGbps: 800}
    - {name: Ethernet472, lanes: [417, 418, 419, 420, 421, 422, 423, 424], alias: etp60, index: 60, speedGbps: 800}
    - {name: Ethernet480, lanes: [465, 466, 467, 468, 469, 470, 471, 472], alias: etp61, index: 61, speedGbps: 800}
    - {name: Ethernet488, lanes: [449, 450, 451, 452, 453, 454, 455, 456], alias: etp62, index: 62, speedGbps: 800}
    - {name: Ethernet496, lanes: [497, 498, 499, 500, 501, 502, 503, 504], alias: etp63, index: 63, speedGbps: 800}
    - {name: Ethernet504, lanes: [481, 482, 483, 484, 485, 486, 487, 488], alias: etp64, index: 64, speedGbps: 800}
    - {name: Ethernet512, lanes: [515], alias: etp65, index: 65, speedGbps: 25}
    - {name: Ethernet513, lanes: [516], alias: etp66, index: 66, speedGbps: 25}
