"""How much each signal counts. benchmarks/locate_fit.py fits all but FIRST_PASS and those it calls FIXED."""

FIRST_PASS = {
    "text": 5.0,
    "defines a name": 1.0,
    "file named": 10.0,
    "module named": 5.0,
    "similar commits": 1.0,
    "namesake": 1.0,
    "changed lately": 2.0,
}
SOURCE = {
    "file named": 8.0,
    "not code": -3.0,
    "size": 0.78,
    "namesake": 0.51,
    "text": 2.72,
    "defines a name": 0.72,
    "module named": 1.52,
    "similar commits": 0.77,
    "best line": 1.39,
    "phrases": 0.92,
    "file name": 1.28,
    "folder name": 0.51,
    "scope": 1.16,
    "side code": -0.66,
    "changed lately": 1.47,
}
TESTS_AND_DOCS = {
    "file named": 8.0,
    "text": 2.54,
    "defines a name": 0.74,
    "similar commits": 1.11,
    "namesake": 1.73,
    "best line": 1.43,
    "file name": 1.5,
    "changed lately": 1.26,
}
CONFIDENCE = {"base": -3.23, "lead": 3.38, "strength": 2.31, "known": -1.58, "named": 0.61}
