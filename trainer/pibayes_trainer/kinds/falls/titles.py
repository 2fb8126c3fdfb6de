"""The measures that a new fall model learns from, and what its reasons call them.

The extractor gives others too, which stored models use. Those cost accuracy in a new laboratory.
"""

from pibayes.base.messages import Message

_G = Message("g")
_DEGREES = Message("degrees")
_SECONDS = Message("s")
_TIMES = Message("times")
TITLES_AND_UNITS = {
    "impact_g": (Message("Force of the landing"), _G),
    "landing_g": (Message("Weight behind the landing"), _G),
    "sharpness": (Message("Peak of the blow against its average"), _TIMES),
    "swing_g": (Message("Sideways force while going down"), _G),
    "launch_m_s": (Message("Upward push before the drop"), Message("m/s")),
    "weightless_s": (Message("Time in free fall"), _SECONDS),
    "busy_s": (Message("Time in violent movement"), _SECONDS),
    "stir_before_g": (Message("Movement just before"), _G),
    "stir_after_g": (Message("Movement afterwards"), _G),
    "stir_ratio": (Message("Movement just before, compared with afterwards"), _TIMES),
    "early_turn_deg": (Message("Lean a second before landing"), _DEGREES),
    "final_tilt_deg": (Message("Tilt of the body two seconds later"), _DEGREES),
    "later_turn_deg": (Message("Turning after the landing"), _DEGREES),
    "whole_turn_deg": (Message("Change from the posture five seconds before"), _DEGREES),
    "lean_gain_deg": (Message("Tipping away from the walking posture"), _DEGREES),
    "tipped_impact_g": (Message("Force of the landing after tipping over"), _G),
    "tipped_toppling": (Message("Violence of the topple, as sideways force times turn"), None),
    "tipped_weight_g": (Message("Weight felt while tipping over"), _G),
    "tipped_jolts_s": (Message("Time in sharp jolts while tipping over"), _SECONDS),
    "tipped_turning_deg": (Message("Turning about in the seconds before tipping over"), _DEGREES),
    "tipped_lean_gain_deg": (Message("Tipping over, away from upright"), _DEGREES),
    "dropped_low_weight_g": (Message("Weight felt while falling freely"), _G),
    "dropped_bounce_g": (Message("Weight felt just after a free fall"), _G),
    "standing_lean_after_deg": (Message("Lean from the walking posture afterwards"), _DEGREES),
    "lying_shove_g": (Message("Blow to someone who was lying down"), _G),
    "is_slow": (Message("No blow was felt (1 for yes)"), None),
    "slow_unrest_g": (Message("Movement after sinking down"), _G),
    "slow_quick_turn_deg": (Message("Tipping in the last second of sinking down"), _DEGREES),
    "slow_tilt_deg": (Message("Tilt of the body after sinking down"), _DEGREES),
    "slow_turning_deg": (Message("Turning about before sinking down"), _DEGREES),
    "slow_lean_gain_deg": (Message("Sinking away from the walking posture"), _DEGREES),
}
