"""The words by which a column's name proposes a role. All are lower-case, without accents."""


def _build_set(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


PRICE = _build_set(
    "cena fiyat kaufpreis prc precio preco preis prezzo pric price prices prijs pris prix",
    "цена 价格 価格 가격",
)
PRICE_PHRASES = _build_set("consideration medhouseval medianhousevalue medv soldfor valeurfonciere")
AMOUNT = _build_set("amount amt value")
CURRENCY = _build_set("aud cad dollars eur gbp in usd")
SALE = _build_set(
    "close closed closing deed purchase sale sales selling sold trans transaction transfer",
    "buy final koop købs paid salgs slut trade verkaufs verkoop",
)
WHOLE_PROPERTY = _build_set("home house property total")
EARLIER = _build_set("original prev previous prior")
RATE = _build_set("gain per ppm ppsf profit psf rate ratio unit m2 sqm sqft sf qm kvm")

ID = _build_set(
    "account acct apn bbl folio guid id listingkey maplot mblu objectid parcel parcelid parcelnb",
    "parid pid pin ref reid sbl taxkey uuid zpid",
)
NUMBER = _build_set("nbr no nr num number numero")
# Things whose number identifies a sale, a parcel, a door or a document.
NUMBERED = (SALE | WHOLE_PROPERTY) - {"total"} | _build_set(
    "account acct assessment listing mls object objekt parcel record ref reference roll row serial",
    "valuation apartment apt door flat street unit doc document instrument",
)
ROW_NUMBER = NUMBER | _build_set("fid gid idx index obs oid order row rowid rownames unnamed")
PARTY = _build_set("buyer buyers grantee grantor owner owners purchaser seller sellers vendor")

BUILT = _build_set(
    "ayb baujahr blt bouwjaar build built byggar constructed construction eyb yearbuilt yrbuilt"
)
AREA = _build_set("acres area feet ft2 m2 qm sf size sq sqft sqm superficie surface")
LIVING = _build_set("bldg building finished habitable heated liv livable living lvg")
LIVING_AREA = _build_set("boarea gla sfla wohnflache")

POSTAL = _build_set("cep plz postal postalcode postcode postleitzahl zip zip5 zipcode")
CODE = _build_set(
    "borough commune district nbh nbhd neighborhood neighbourhood region township tract ward zone",
    "cd class code luc style subclass type zoning",
)
LATITUDE = _build_set("breitengrad lat latitud latitude lattitude northing ycoord")
LONGITUDE = _build_set("langengrad lng lon long longitud longitude longtitude easting xcoord")
POINT = _build_set("centroid coord coordinate coords geo gis point utm")  # beside `x` or `y`

# Known only of a house that has been marketed or sold.
SALE_ATTRIBUTE = _build_set(
    "agency agent arms armslength broker cdom concessions dom financing foreclosure method",
    "qualified valid validity",
)
SALE_QUALIFIER = _build_set("code condition desc qual qualification type")  # beside a sale word

SUFFIXES = _build_set(
    "address area blt built cd code date id living month name num sqft type year zip"
)  # they are split from a word, as in LOTAREA
