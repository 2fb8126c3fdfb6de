"""How English tells of danger in a lift: classes of words, and the ways in which they combine.

The text is folded, with single spaces. Every repeat is bounded, so a search takes linear time.
"""


def _any(words: str) -> str:
    """One of these whole words. An underscore is a space, and a star any ending."""
    choices = "|".join(words.split()).replace("_", " ").replace("*", "[a-z]{0,12}")
    return f"(?<![a-z])(?:{choices})(?![a-z])"


def _gap(words: int, without: str = "(?!)") -> str:
    """Up to so many words of the same sentence."""
    return f"(?:[ ,'’\"()#/:]{{1,3}}(?!{without})[a-z0-9]{{1,20}}+){{0,{words}}}?[ ,:)]{{1,3}}"


PERSON = _any("""
    persons? people someone somebody m[ae]n wom[ae]n lady ladies gentlem[ae]n child children kids?
    boys? girls? bab(?:y|ies) toddlers? infants? teen(?:ager)?s? adults? male female elderly
    seniors? pensioners? mother father wife husband son daughter grand[mfp][a-z]{1,6} family couple
    mrs? year_old passengers? pax riders? occupants? users? residents? tenants? visitors? guests?
    customers? patrons? patients? students? pupils? shoppers? neighbou?rs? owners? individuals?
    employees? (?:co)?workers? colleagues? staff crew mechanics? engineers? technicians? fitters?
    [a-z]{2,8}icians? installers? inspectors? (?:sub)?contractors? constructors? apprentices?
    helpers? labou?rers? (?:fore|work|repair|handy|door|watch|fire|delivery)m[ae]n supervisors?
    managers? cleaners? janitors? custodians? housekeepers? porters? caretakers? attendants?
    (?<!door_)operators? (?<!led_)drivers? couriers? movers? nurses? carers? doctors? clerks?
    cooks? carpenters? painters? welders? plumbers? ironworkers? officers? security_guards?
    member_of_(?:the_)?public he she him i we
""")
_SOMEONE = f"(?:{PERSON}|{_any('her me us them they')})"
_TELLS = _any("""
    says? said report(?:s|ed|ing)? complain* notic(?:e[sd]|ing) not(?:es|ed) mention* asks? asked
    request* advis(?:es|ed) stat(?:es|ed) heard? hears wants? thinks?
""")
_CAR = _any("lifts? elevators? car cab cabin cage platform dumbwaiter hoist counterweight")
_PART = _any("""
    doors? gates? buttons? keys? cards? fans? lights? lamps? bulbs? panels? signs? notices? mirror
    displays? screens? indicators? switch* relays? contact(?:s|ors?)? breakers? fuses? drive motor
    rollers? belts? battery power voltage phone intercom covers? tiles? handrail sensors? valve
    overload circuit rcd governor brake coins? debris stones? rubbish trash it
""")
_THING = f"(?:{_CAR}|{_PART})"
_DETERMINER = _any(r"an? the his her their one two three another elderly old(?:er)? young \d{1,3}")
_BODY = _any("""
    fingers? fingertips? thumbs? wrists? forearms? elbows? shoulders?(?!_bolt) neck skull forehead
    scalp
    nose jaw chest ribs? torso abdomen spine spinal vertebra* pelvis hips? legs? thighs? femur tibia
    knees? shins? ankles? heels? toes? bones? ligaments? tendons? lungs? brain limbs? skin hair
""")
# Doors have arms too, and shafts have heads.
_OWNED = _any("arms? hands? head foot feet back face eyes? body teeth tooth")
_FORCE = _any("""
    caught catch* pinch* jamm(?:ed|ing) stuck wedged pulled drawn dragged hits? hitting struck
    strik(?:es?|ing) bang* bump* knock* cuts? cutting br[eo]a?k(?:e|en|ing|s)? twist* tor(?:e|n)
    burn(?:s|ed|t)? smash* squash* squeez* nipped scrap(?:ed|ing) graz* strain* swollen sore lost
    (?:clos(?:ed|es|ing)|shut|slammed)_(?:on|onto|against) damage[ds]? punctur* contacted
    made_contact_with
""")
_BEFALLS = _any("""
    fell fall(?:s|en|ing)? tripp?(?:ed|s|ing) slip(?:ped|s) stumbl* collaps* went_down tumbl* toppl*
    thrown tipped plung* plummet* struck (?:was|were|got|is|been)_(?:hit|cut|knocked|dragged|pulled)
    (?:hit|knocked)_(?:by|over|down) caught wedged sucked shocked burn(?:ed|t|s) dead died dies
    dying overcome dropped_(?:to|down|from|through) got_between unresponsive lying
    lost_(?:his_|her_)?(?:balance|footing|grip) dizzy unwell ill sick
    seizure stroke labou?r panic* scream* crying shouting yelling
    stuck stranded confined imprisoned locked_inside shut_inside
    (?:was|were|been)_(?:freed|released)
    freed(?!_(?:the|a)) released_from extricated landed (?:not|never)_(?:surviv|recover|regain)*
    (?:found|discovered)_(?:at_the_bottom|in_the_pit|under|beneath|between)
    contacted_an?_(?:live|energi*)
    (?:can['’]?t|cannot|can_not|could_?n['’o]t|unable_to)_(?:exit|leave|escape|breathe|get_off)
""")
_WITHIN = f"(?:in|inside|within|aboard|on board)(?: the| an?)?(?: [a-z]{{1,10}})? {_CAR}"
_INSIDE = f"(?:{_WITHIN}|{_any('inside aboard on_?board in_it in_there')})"
_DISTANCE = _any(r"\d{0,3}(?:feet|ft|met(?:er|re)s?|m) stor(?:e?ys?|ies) floors")

HARMLESS = "|".join([
    # Whoever reports a fault is not its victim, and nobody is no person.
    f"{PERSON}(?: has| have| also| just)? {_TELLS}(?! (?:being|having|feeling|falling|stuck))",
    f"(?:{_TELLS}|called in|raised|logged) by(?: {_DETERMINER})? {PERSON}",
    f"{_any('no without zero')} {PERSON}(?= (?:[a-z]{{2,4}} )?(?:{_INSIDE}|in))",
    _any("(?:fire(?:_service)?|rescue)_(?:key|switch|device|phone|sign|drill)s?(?!_(?:activ|op))"),
    _any("fatal_(?:error|fault) shock_absorbers? killed_(?:the_)?power dead_?man(?:['’]?s)?"),
    _any("bleeding_(?:the|air|valve) hospital_(?:lift|elevator|wing|block|bed) finger_?guards?"),
])  # fmt: skip

# "No one trapped" matches too: a wasted trip is the lesser harm.
_ALONE = _any("""
    trap* entrap* mantrap* stuck_in(?:side)? shut_in locked_in lock_in rescue* accidents? injur*
    hurt* fires? smoke burning flames? ablaze explo(?:sion|ded) arc_flash sparks sparking
    killed killing fatal* deaths? deceased decedent corpse coroner autopsy victims? casualt*
    (?:found|pronounced|declared)_dead(?!_batter) lifeless succumbed perished passed_away
    amputat* decapitat* electrocut* asphyx* suffocat* strangl* drown(?:ed|ing) impaled paraly[sz]*
    unconscious (?:lost|loss_of)_consciousness passed_out faint(?:ed|ing) not_breathing cardiac
    heart_attack revive resuscitat* emergency_services bleed(?:s|ing) bled blood* concuss* lacerat*
    contusions? bruis* sprain* whiplash
    trauma* wound(?:s|ed) pain(?:s|ful)? stitches surgery degree_burns? electric(?:al)?_shocks?
    ambulance paramedics? ems cpr first_aid medical_(?:emergency|attention|treatment) hospitali[sz]*
    (?:to|in|at)_(?:the_|a_)?(?:local_|nearby_)?hospital emergency_room intensive_care
    (?:can['’]?t|cannot|can_not|could_?n['’o]t|unable_to)_get_out
    (?:call|cry|cri|shout|scream|yell)*_for_help
""")
_WITH_PERSON = (
    f"{PERSON}{_gap(8, _THING)}{_BEFALLS}(?! {_PART}(?<!it))",
    f"{PERSON}{_gap(4, _THING)}{_WITHIN}{_gap(3, _THING)}{_BEFALLS}",
    f"(?:{_FORCE}|{_any('stranded threw throwing tripped')})"
    f"(?: {_DETERMINER}){{0,2}} {_SOMEONE}(?!['’]s| [a-z]{{2,12}}(?:ed|ing) | {_THING})",
    f"{_any('fell fall* dropp* down descend* lower* land(?:ed|ing) collaps*')}{_gap(6)}"
    f"(?:on|onto|on top of)(?: {_DETERMINER}){{0,2}} {_SOMEONE}(?! {_THING})",
    # A fault report has no other reason to name a part of somebody's body.
    f"(?:{_any('his her my their')}|{PERSON}(?: #\\d)?['’]s){_gap(1)}(?:{_BODY}|{_OWNED})",
    f"{_BODY}{_gap(5)}{_FORCE}|{_FORCE}{_gap(4)}{_BODY}",
    f"{_any('hands? foot head')}{_gap(1)}{_any('caught pinched stuck jammed cut hit')}",
    f"{PERSON}(?: {_any('is are was were still remains? left')}){{0,2}} {_INSIDE}",
    f"{PERSON}{_gap(6)}from {_INSIDE}|{_CAR}{_gap(2)}occupied|occupied {_CAR}",
    f"{_any('stuck stopped stalled dead jammed')}{_gap(4)}with(?: {_DETERMINER})? {PERSON}",
    f"(?<!keys )(?<!key )(?<!phone ){_any('fell fall* stepp* walk*')}{_gap(2)}(?:down|into)"
    f"{_gap(3)}{_any('shaft hoistway')}",
    f"{_any('got get received felt')}{_gap(2)}shock",
)
_MOVES = _any("mov(?:e[sd]?|ing) r[au]n(?:s|ning)? travel* start(?:s|ed) left leaves drift* rose")
_HOLDS_CAR = _any(
    "ropes? brakes? safety_gear (?:hoist|suspension|main|steel|lift|elevator)_(?:cable|chain)s?"
)
HAZARDS = (
    _any("free_?fall* over_?speed(?:ed|ing)?(?!_gov) runaway uncontrolled out_of_control"),
    _any("(?:unintended|unexpected)_(?:car_)?(?:movement|motion)"),
    f"{_CAR}{_gap(3, _PART)}"
    + _any("""
        dropp(?:ed|ing) drops fell fall(?:s|ing) plung* plummet* crash* slid(?:es|ing)? slipp*
        shot over(?:shot|ran|run|travel)* lurch* creep* crept s[ai]nk(?:s|ing)? slammed collapsed
    """)
    + "(?! out| offline)",
    f"{_any('sudden(?:ly)? violent(?:ly)? rapid(?:ly)?')} {_any('drop* fall* fell desc* jolt*')}",
    f"{_any('dropped fell')}{_gap(2)}{_DISTANCE}",
    f"{_any('hit struck')} the (?:buffers?|overhead|pit)",
    f"{_MOVES}{_gap(4)}(?:with|while){_gap(2)}doors?{_gap(2)}open",
    f"doors? open{_gap(2)}(?:while|whilst|during|as){_gap(3)}(?:{_MOVES}|motion)",
    f"open(?:s|ed)?{_gap(4)}(?:no|without(?: the| a)?) {_CAR}",
    "(?:open|empty|exposed) (?:shaft|hoistway)",
    f"{_CAR} (?:was|is)(?: not|n['’]t) (?:there|present|at the (?:landing|floor))",
    f"{_HOLDS_CAR}{_gap(3, _PART)}"
    + _any("snap* broke* part(?:ed|ing) fray* fail* slip* not_hold*"),
    f"{_any('snapped broken frayed')} {_HOLDS_CAR}(?! {_PART})",
    f"{_any('burnt scorched acrid')} (?:smell|odou?r)|{_any('flood*')}",
    f"water (?:[a-z]{{2,10}} )?in(?:to)? (?:the )?(?:{_CAR} )?(?:pit|shaft|hoistway|machine room)",
)
SIGNS = (_ALONE, *_WITH_PERSON)
DENIAL = f"{_any('no not nobody non without')}(?: (?:one|is|was|were|{PERSON})){{0,2}} " + _any(
    "trapped entrap* injur* hurt stuck"
)

_MAIMS = _any("""
    crush* pinn(?:ed|ing) fractur* sever(?:ed|ing) mangl* dislocat* entangl* sustain(?:ed|ing)
    suffer(?:ed|ing) squeezed sheared compressed_between caught_(?:between|under|beneath) ejected
    plummet* plung(?:ed|ing) run_over struck_by engulfed died_(?:at|from|of|later|instantly|in|on)
    later_died (?:not|never)_surviv*
""")
_FALLS_FAR = f"{_any('fell fall(?:ing)?')}{_gap(4)}(?:{_DISTANCE}|ladder|scaffold|to (?:his|her))"
VIOLENCE = f"{_MAIMS}|{_FALLS_FAR}"
"""With a person anywhere in the text, these are harm."""
