"""Words of talk about a task, which say little of where it lies.

They are rare in code, so rarity alone would make them a task's strongest terms. They are not stop words,
because any of them can be a project's own: `once`, `update` and `between` name functions too.
"""

_HEDGES = """actually apparently believe certain certainly clearly exactly guess indeed likely maybe
    obviously okay perhaps possible possibly pretty probably quite rather really seem simply somehow sure
    think thought unfortunately"""
_LINKS = """above again against already although always another anything around away below between both
    during each earlier either else enough even ever every everything few following further however instead
    little lot many much must never nothing now often once same several since something sometimes still
    though through two until usually various whatever whether within without yet"""
_CONTRACTIONS = """aren arent cannot cant couldn couldnt didn didnt doesn doesnt don dont isn isnt shouldn
    wasn won wont"""
_VAGUE = """able appears bad best better came come fine get getting give going good got happen idea know
    like look make mean need nice right say see take thing tried try use used using want way well work"""
_REPORTS = """additional behavior behaviour bug correctly currently describe example expected hello hi
    incorrectly issue problem properly reproduce screenshots steps thanks wrong"""
_REQUESTS = "add closes fix improve remove support update"

WORDS = " ".join((_HEDGES, _LINKS, _CONTRACTIONS, _VAGUE, _REPORTS, _REQUESTS))
