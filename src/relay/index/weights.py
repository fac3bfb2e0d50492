"""How much each signal counts. benchmarks/locate_fit.py fits all but FIRST_PASS and those it calls FIXED."""

FIRST_PASS = {
    "text": 5.0,
    "defines a name": 1.0,
    "file named": 10.0,
    "module named": 2.0,
    "similar commits": 1.0,
    "namesake": 1.0,
}
SOURCE = {
    "file named": 8.0,
    "not code": -3.0,
    "size": 0.68,
    "namesake": 0.52,
    "text": 2.55,
    "defines a name": 0.62,
    "module named": 1.27,
    "similar commits": 0.76,
    "best line": 1.34,
    "phrases": 0.84,
    "file name": 1.37,
    "folder name": 0.5,
    "scope": 1.27,
    "side code": -0.69,
}
TESTS_AND_DOCS = {
    "file named": 8.0,
    "text": 2.32,
    "defines a name": 0.6,
    "similar commits": 1.2,
    "namesake": 2.09,
    "best line": 1.39,
    "file name": 1.55,
}
CONFIDENCE = {"base": -2.91, "lead": 3.3, "strength": 1.95, "known": -1.44, "named": 0.64}
