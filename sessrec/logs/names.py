"""The usual names of a log's columns."""

import re
from collections.abc import Iterable

# For each role, names in tiers. A better tier wins; two columns in one tier are a question for the user.
ROLES = {
    "session": ["sessionid", "session sessionkey gasessionid sid visitid sessionuuid"],
    "user": ["userid", "user uid visitorid visitor customerid clientid memberid", "userpseudoid anonymousid"],
    "time": [
        "timestamp eventtime eventtimestamp clicktimestamp clicktime impressiontime datetime",
        "ts time createdat occurredat timestampms",
        "date eventdate",
    ],
    "time_offset": ["timeframe"],
    "step": ["step", "eventorder eventindex sequence seq"],
    "action": ["action actiontype eventtype eventname", "event behavior behaviortype interactiontype", "type"],
    "item": [
        "clickeditem clickeditemid clickeditems articleidsclicked clickarticleid",
        "itemid item reference",
        "productid product sku articleid aid movieid trackid videoid newsid contentid listingid hotelid docid",
    ],
    "shown": ["impressions shown shownitems articleidsinview inview candidates slate results itemlist"],
    "prices": ["prices", "price"],
    "list": ["listid impressionid slateid itemlistid", "requestid searchid srchid queryid"],
    "position": ["position", "slot rank pos"],
    "clicked": ["clicked isclicked wasclicked", "click isclick clickbool clicks"],
}
ITEM_ROLES = {"item": [*ROLES["item"][1:], "id"], "valid_from": ["validfrom effectivefrom", "updatedat"]}
# Known before the click, wherever they are logged. Any other column is a feature only if the user says so.
CONTEXT = {
    "device": "device devicetype devicecategory",
    "platform": "platform",
    "city": "city",
    "country": "country geocountry",
    "browser": "browser",
    "os": "os",
    "filters": "filters currentfilters activefilters",
}
# The columns of sessrec's own tables, which a user's column must not hide.
TAKEN = re.compile(
    r"_.*|\d.*|.*_(key|order|text|ids|step|start)|.*_(to|since|from|by|last)_.*|(mean|first|items|slots|touch|touched)_.*"
    r"|(is|has|local|global|click|clicked|own|previous|last|history|list|time)_.*|price_rank|user_(views|clicks)|item_age.*"
    r"|views|clicks|interactions|dwell_us"
    r"|(session|user|item|row|event|row_hash|file_name|read_fault|named_action|known_at|valid_from)(_id|_time|_seconds)?"
    r"|step|action|reference|shown|prices?|position|origin|part|split|as_of|earlier_clicks|steps_since_click|total_steps"
)


def plain(name: str) -> str:
    """`Session ID`, `sessionId` and RecBole's `session_id:token` are all `sessionid`."""
    return re.sub(r"[\W_]", "", re.sub(r":(token|float)(_seq)?$", "", name.strip().lower()))


def role_of(name: str) -> str | None:
    return next(
        (role for role, tiers in (ROLES | {"attribute": ["validfrom"]}).items() if matches([name], tiers)), None
    )


def matches(columns: Iterable[str], tiers: Iterable[str]) -> list[str]:
    """The columns in the best tier that has any."""
    columns = list(columns)
    by_tier = ([column for column in columns if plain(column) in tier.split()] for tier in tiers)
    return next(filter(None, by_tier), [])


def feature_name(column: str, prefix: str, used: Iterable[str]) -> str:
    name = re.sub(r"\W+", "_", re.sub(r":(token|float)(_seq)?$", "", column.lower())).strip("_")
    if not name or TAKEN.fullmatch(name):
        name = f"{prefix}_{name}_value"
    while name in used:
        name += "_"
    return name
