"""The seeds that are text: for each harness, tuples of a parser's name and its files."""

import base64
import gzip
import struct

VECTORS = [[9 * s, -9 * c, 0, -9 * s, 9 * c, 0, c, s, 0, 0, 0, 1] for c, s in ((1, 0), (0, 1), (-1, 0), (0, -1))]
RTK_VIEWS = "".join(
    f"<Projection><GantryAngle>{90 * view}</GantryAngle><SourceOffsetX>0</SourceOffsetX>"
    f"<Matrix>{-20 * c} 0 {20 * s} 0 0 -20 0 0 {s} 0 {c} -9</Matrix></Projection>"
    for view, (c, s) in enumerate(row[6:8] for row in VECTORS)
)
RTK = f"""<RTKThreeDCircularGeometry version="3"><SourceToIsocenterDistance>9</SourceToIsocenterDistance>
<SourceToDetectorDistance>20</SourceToDetectorDistance>{RTK_VIEWS}</RTKThreeDCircularGeometry>"""

NIKON = """[XTekCT]|Name=a|InputSeparator=_|InputFolderName=b|Units=mm|SrcToObject=9|SrcToDetector=20|WhiteLevel=60000
DetectorPixelsX=4|DetectorPixelsY=3|DetectorPixelSizeX=0.2|DetectorPixelSizeY=0.2|Projections=4|InitialAngle=20
AngularStep=90|DetectorOffsetX=0.1|DetectorOffsetY=0|ObjectTilt=1|CentreOfRotationTop=0.1|ObjectOffsetX=0"""
SKYSCAN = """[Acquisition]|Filename Prefix=a|Number Of Files=4|Number of Rows=3|Number Of Columns=4|Depth (bits)=16
Object to Source (mm)=9|Camera to Source (mm)=20|Optical Axis (line)= 2 ; checked|Image Pixel Size (um)=4,0
Rotation Step (deg)=90,000|Rotation Direction=CC|Scanning Trajectory=ROUND|[Reconstruction]|Postalignment=1"""
WAYGATE = """[Geometry]|FOD=9|FDD=20|VoxelSizeX=0.4|cx=1.5|cy=1|CalibValue=0.5|Tilt=1|DetectorRot=1|[CT]|NumberImages=4
RotationSector=360|[Helixscan]|Active=0|[Image]|DimX=4|DimY=3|FreeRay=900"""
EMPAD = """<root><raw_file filename="scan_x2_y1.raw"/><type>{}</type><count>2</count><pix_x>1</pix_x><pix_y>2</pix_y>
<scan_parameters mode="acquire"><scan_resolution_x>2</scan_resolution_x></scan_parameters></root>"""

PAR = """! A scan
FILE_PREFIX = p
NUM_FIRST_IMAGE = 0; NUM_LAST_IMAGE = 1  # two
NUM_IMAGE_1 = 4
NUM_IMAGE_2 = 3
ANGLE_BETWEEN_PROJECTIONS = 90.0
ROTATION_AXIS_POSITION = 1,5
START_VOXEL_1 = 1; END_VOXEL_1 = 4; END_VOXEL_2 = 4; START_VOXEL_3 = 1; END_VOXEL_3 = 3
OPTIONS = {'axis_to_the_center': 'Y',
           'padding': "E"}
"""
PAR_KEYS = [
    "SUBTRACT_BACKGROUND = YES\nBACKGROUND_FILE = f0000.edf\nBINNING = 1\nFILE_INTERVAL = 1\nOUTPUT_FILE = a.vol",
    "CORRECT_FLATFIELD = YES\nFLATFIELD_CHANGING = YES\nFF_PREFIX = f\nFF_FILE_INTERVAL = 1\nFF_NUM_LAST_IMAGE = 0",
    "CORRECT_FLATFIELD = 1\nFLATFIELD_CHANGING = 1\nFF_PREFIX = ['f0000.edf', 'f0000.edf']\nFF_FILE_INTERVAL = [0, 1]",
    "ANGLES_FILE = list.txt\nDO_AXIS_CORRECTION = YES\nAXIS_CORRECTION_FILE = list.txt\nLENGTH_OF_NUMERICAL_PART = 4",
    "DO_PAGANIN = 1\nPAGANIN_Lmicron = 50\nPUS = 1\nPUC = 0.5\nIMAGE_PIXEL_SIZE_1 = 2.5\nFBFILTER = 0\nFW_LEVELS = 2",
    "DO_CCD_FILTER = YES\nCCD_FILTER = 'CCD_Filter'\nCCD_FILTER_PARA = {'threshold': 0.04}\nZEROCLIPVALUE = 1e-9",
]

BASE64 = base64.b64encode(b"1f".ljust(24) + struct.pack("<2f", 1, 2)).decode()
YAML = f"""%YAML:1.0
---
svm:
   svmType: C_SVC  # a comment
   kernel: {{ type:POLY, gamma:1., coef0:0, degree:2 }}
   var_count: 2
   class_count: 2
   class_labels: !!opencv-matrix
      rows: 2
      cols: 1
      data: [ 3, 7 ]
   sv_total: 2
   support_vectors:
      - [ 1., 2. ]
      - !!binary |
         {BASE64}
   decision_functions:
      -
         sv_count: 2
         rho: 0.5
         alpha: [ 2., -1. ]
         index: [ 1, 0 ]
"""
JSON = f"""{{"svm": {{"svmType": "ONE_CLASS", "kernel": {{"type": "LINEAR"}}, "var_count": 2, "sv_total": 1,
"support_vectors": ["$base64${BASE64}"], "decision_functions": [{{"sv_count": 1, "rho": 0, "alpha": [2]}}],
"raymill_hog": {{"version": 1, "window": [8, 8], "bins": 9, "gamma": "on", "edges": "crop", "clip": 0.2}}}}}}"""
XML = """<?xml version="1.0"?><s><m type_id="opencv-ml-svm"><svm_type>EPS_SVR</svm_type><kernel><type>RBF</type>
<gamma>1</gamma></kernel><var_all>3</var_all><var_count>2</var_count><var_idx>0 2</var_idx><sv_total>1</sv_total>
<support_vectors><_>1. 2.</_></support_vectors>
<decision_functions><_><sv_count>1</sv_count><rho>0.5</rho><alpha>2.</alpha></_></decision_functions></m></s>"""
DETECTOR = """hog: {winSize: [8, 4], blockSize: [4, 4], blockStride: [4, 2], cellSize: [4, 4], nbins: 1, winSigma: -1.,
L2HysThreshold: 0.25, gammaCorrection: 0, nlevels: 12, signedGradient: 1, SVMDetector: [5., 6., -11.]}"""
LIBSVM = """svm_type c_svc|kernel_type polynomial|degree 2|gamma 1|coef0 0|nr_class 3|total_sv 3|rho 0.5 1 2|label 7 3 1
nr_sv 1 1 1|SV|2 1 1:3 2:4|-1 1 2:2|1 1 5:1|""".replace("|", "\n")
LIBLINEAR = "solver_type MCSVM_CS\nnr_class 2\nlabel 7 3\nnr_feature 2\nbias 2\nw\n5 1\n6 1\n-0.25 1\n"

CONFIGS = {
    "recon": """input = "a.h5"\ncenter = 3.5\nrows = "1:5"\nangles = "0:180deg"\npixel_size = "1.2um"\nmemory = "8GiB"
filter = 'hann'\nrange = "-1:1"\nraw = "4x3:uint16"\nsize = [1, 2, 3]\nspacing = 0.5\nenergy = "25keV"\nmask = true
devices = "cuda:0,cpu"\nprojections = "0:9"\nroi = "1:2,3:4"\nroll = 1\nstripes = "vo"\n""",
    "center": 'sweep = "1:5:0.5"\nangles = [0, 1.5]',
    "simulate": 'views = 9\nangles = "0:360"\nnoise = false',
    "register": 'base = "auto"\nscan-shape = "2x2"\nmode = "fast"\nraw = "4x3:float32"',
    "detect": 'window = "64x128"\nbins = 9\ngamma = "on"\npreset = "opencv"',
    "train": 'cell = "8x8"\noutput = "a.yml"',
    "serve": "queue = 5",
}
RTK_FLAGS = "-g|a.xml|-lp.|--reg=a|--size|1,2|--size=3|--wpc|0,1|--hardware|cpu|--config|config".replace("|", "\n")
HEADERS = "Host\nlocalhost:80\nOrigin\nhttp://localhost:80\nAuthorization\nBearer token\nContent-Length\n0"
PICTURE = "GET /api/picture lane=a&at=1&width=8&height=8&top=0&bottom=2&left=1&right=9"

SEEDS = {
    "angles": [
        ("angles", text)
        for text in (
            "0\n45\n90\n135\n",
            "\ufeff# radians\r\n0, 0.7, 1.4, 2.1",
            "view;angle (deg)\n1;0,0\n2;45,5\n3;90,0\n4;135,0\n",
            "[0°, 45°, 90°, 135°]",
            "Projection\tAngle\n1: 0\n2: 45\n3: 90\n4: 135\n",
        )
    ],
    "regions": [
        ("regions", 'image,x,y,width,height,label\n"a ""b"".png",0,1,8,8,1\nc.png,2,3,8,8,-1\n'),
        ("regions", "A title\r\nLeft;Top;Width (px);H;Class\r\n1;2;8,0;8;1\r\n"),
        ("regions", "x y w h label\n1  2 8 8 0\n"),
    ],
    "shifts": [
        ("shifts", "0.5\n-1\n2\n"),
        ("shifts", "frame,dy,dx,confidence\n0,1.5,2,1\n1,0,-1,1\n"),
        ("shifts", "# horizontal; vertical\n0,5; 1\n1,5; 2\n"),
        ("kernel", "1, 2.5\n3, 4\n"),
    ],
    "geometry": [("geometry", RTK), ("geometry", "\n".join(" ".join(map(str, row)) for row in VECTORS))],
    "settings": [("vendor", text.replace("|", "\r\n")) for text in (NIKON, SKYSCAN, WAYGATE)],
    "frames": [("empad", EMPAD.format(kind)) for kind in ("scan", "series")],
    "pictures": [("picture", text) for text in ("P1 2 1 01", "P2\n# grey\n2 1\n9\n3 9\n", "P3 1 1 255 1 2 3\n")],
    "models": [
        ("model", text)
        for text in (YAML, JSON, XML, DETECTOR, LIBSVM, LIBLINEAR, gzip.compress(LIBLINEAR.encode(), mtime=0))
    ],
    "results": [("csv", "frame,scan_y,scan_x,dy,dx,confidence\n0,0,0,1,2,1\n1,0,1,nan,0,0\n")],
    "names": [("names", "a_0009.tif\na_0010.TIFF\nb1_t20.edf\nb2_t25.edf\nb3_t27.edf\nflat.tif")],
    "options": list(CONFIGS.items()),
    "rtkfdk": [("flags", RTK_FLAGS, '# RTK\nspacing = "1,2"\noutput a.mha\nnsort\n'), ("flags", "-h")],
    "daemon": [
        ("request", text)
        for text in (
            '{"op": "submit", "arguments": ["recon", [200, 65]], "folder": "/a", "follow": true}',
            '{"op": "run", "arguments": ["\\u00e9"], "folder": "a", "umask": 18}',
            '{"op": "cancel", "id": 1}',
            '{"op": "follow", "id": 1}',
            '{"op": "list"}',
        )
    ],
    "viewer": [
        ("http", line.replace(" ", "\n") + "\n" + HEADERS)
        for line in (
            "GET / a",
            "GET /api/input a",
            "DELETE /api/run a",
            "GET /api/command output=%7Bname%7D.h5&--center=7&--filter=hann",
            f"{PICTURE}&of=projection",
            f"{PICTURE}&of=sinogram&--stripes=none",
            f"{PICTURE}&of=slice&--center=7.5&--delta-beta=10&--energy=20keV&--distance=1mm&--pixel-size=1um",
        )
    ],
}
