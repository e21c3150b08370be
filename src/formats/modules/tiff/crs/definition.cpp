#include "formats/modules/tiff/crs/definition.h"

#include <geo_normalize.h>
#include <geo_simpletags.h>
#include <geo_tiffp.h>
#include <geovalues.h>
#include <proj_experimental.h>

#include <cmath>
#include <format>
#include <map>
#include <numbers>

#include "common/error.h"
#include "common/text.h"
#include "geo/modules/proj/context.h"

namespace beacon::tiff {
namespace {

bool IsCode(int code) { return code > 0 && code < KvUserDefined; }

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): the library's signature.
void IgnoreMessage(GTIF* /*keys*/, int /*level*/, const char* /*format*/, ...) {}

// libgeotiff fills in what the keys leave to EPSG codes, and gives angles in degrees and lengths in metres.
GTIFDefn Normalise(GeoKeys& keys, PJ_CONTEXT* context) {
  const std::unique_ptr<ST_TIFF, decltype(&ST_Destroy)> tags(ST_Create(), ST_Destroy);
  const auto set = [&](int tag, auto& values, size_t count, int type) {
    if (!values.empty()) ST_SetKey(tags.get(), tag, static_cast<int>(count), type, values.data());
  };
  set(GTIFF_GEOKEYDIRECTORY, keys.directory, keys.directory.size(), STT_SHORT);
  set(GTIFF_DOUBLEPARAMS, keys.doubles, keys.doubles.size(), STT_DOUBLE);
  set(GTIFF_ASCIIPARAMS, keys.text, keys.text.size() + 1, STT_ASCII);
  TIFFMethod methods{};
  GTIFSetSimpleTagsMethods(&methods);
  const std::unique_ptr<GTIF, decltype(&GTIFFree)> parsed(
      GTIFNewWithMethodsEx(tags.get(), &methods, IgnoreMessage, nullptr), GTIFFree);
  if (parsed) GTIFAttachPROJContext(parsed.get(), context);
  GTIFDefn definition{};
  if (!parsed || GTIFGetDefn(parsed.get(), &definition) == 0) throw Error("its GeoTIFF keys are damaged");
  return definition;
}

std::string_view ParameterName(int key) {
  switch (key) {
    case ProjNatOriginLatGeoKey:
    case ProjFalseOriginLatGeoKey:
    case ProjCenterLatGeoKey:
      return "lat_0";
    case ProjNatOriginLongGeoKey:
    case ProjFalseOriginLongGeoKey:
    case ProjCenterLongGeoKey:
    case ProjStraightVertPoleLongGeoKey:
      return "lon_0";
    case ProjFalseEastingGeoKey:
    case ProjFalseOriginEastingGeoKey:
    case ProjCenterEastingGeoKey:
      return "x_0";
    case ProjFalseNorthingGeoKey:
    case ProjFalseOriginNorthingGeoKey:
    case ProjCenterNorthingGeoKey:
      return "y_0";
    case ProjScaleAtNatOriginGeoKey:
    case ProjScaleAtCenterGeoKey:
      return "k_0";
    case ProjStdParallel1GeoKey:
      return "lat_1";
    case ProjStdParallel2GeoKey:
      return "lat_2";
    case ProjAzimuthAngleGeoKey:
      return "alpha";
    case ProjRectifiedGridAngleGeoKey:
      return "gamma";
    default:
      return {};
  }
}

// GTIFGetProj4Defn does this too, but rounds the parameters and drops some.
std::string ProjectionText(const GTIFDefn& definition) {
  static const std::map<int, std::string_view> methods{{CT_TransverseMercator, "tmerc"},
                                                       {CT_TransvMercator_SouthOriented, "tmerc +axis=wsu"},
                                                       {CT_ObliqueMercator, "omerc +no_uoff"},
                                                       {CT_HotineObliqueMercatorAzimuthCenter, "omerc"},
                                                       {CT_Mercator, "merc"},
                                                       {CT_LambertConfConic_2SP, "lcc"},
                                                       {CT_LambertConfConic_1SP, "lcc"},
                                                       {CT_LambertAzimEqualArea, "laea"},
                                                       {CT_AlbersEqualArea, "aea"},
                                                       {CT_AzimuthalEquidistant, "aeqd"},
                                                       {CT_EquidistantConic, "eqdc"},
                                                       {CT_Stereographic, "stere"},
                                                       {CT_PolarStereographic, "stere"},
                                                       {CT_ObliqueStereographic, "sterea"},
                                                       {CT_Equirectangular, "eqc"},
                                                       {CT_CassiniSoldner, "cass"},
                                                       {CT_Gnomonic, "gnom"},
                                                       {CT_MillerCylindrical, "mill +R_A"},
                                                       {CT_Orthographic, "ortho"},
                                                       {CT_Polyconic, "poly"},
                                                       {CT_Robinson, "robin"},
                                                       {CT_Sinusoidal, "sinu"},
                                                       {CT_VanDerGrinten, "vandg +R_A"},
                                                       {CT_NewZealandMapGrid, "nzmg"},
                                                       {CT_CylindricalEqualArea, "cea"}};
  const int method = definition.CTProjection;
  if (!methods.contains(method)) throw Error("its projection, of GeoTIFF method {}, is not supported", method);
  std::map<std::string_view, double> parameters;
  for (int i = 0; i < definition.nParms; ++i)
    parameters[ParameterName(definition.ProjParmId[i])] = definition.ProjParm[i];
  parameters.erase("");
  const auto rename = [&](std::string_view from, std::string_view to) {
    if (const auto old = parameters.extract(from)) parameters[to] = old.mapped();
  };
  if (method == CT_Mercator || method == CT_Equirectangular || method == CT_CylindricalEqualArea)
    rename("lat_1", "lat_ts");
  if (method == CT_Mercator && parameters["lat_0"] != 0 && !parameters.contains("lat_ts")) rename("lat_0", "lat_ts");
  if (method == CT_ObliqueMercator || method == CT_HotineObliqueMercatorAzimuthCenter) rename("lon_0", "lonc");
  if (method == CT_LambertConfConic_1SP) parameters["lat_1"] = parameters["lat_0"];
  if (method == CT_PolarStereographic && std::abs(parameters["lat_0"]) != 90) {
    rename("lat_0", "lat_ts");
    parameters["lat_0"] = std::copysign(90, parameters["lat_ts"]);
  }
  if (parameters.contains("lat_ts")) parameters.erase("k_0");
  std::string text = std::format("+proj={} +to_meter={}", methods.at(method), definition.UOMLengthInMeters);
  for (const auto& [name, value] : parameters) text += std::format(" +{}={}", name, value);
  return text;
}

class Definer {
 public:
  explicit Definer(GeoKeys keys) : keys_(std::move(keys)), definition_(Normalise(keys_, context_.get())) {}

  CrsName Define() {
    const bool is_geographic = definition_.Model == ModelTypeGeographic;
    const int code = is_geographic ? definition_.GCS : definition_.PCS;
    if (const ProjObject registered = FromCode(code, PJ_CATEGORY_CRS)) {
      if (is_geographic || HasUnitOfKeys(registered.get())) {
        return {.text = std::format("EPSG:{}", code), .is_lon_lat = is_geographic && IsLikeWgs84(code)};
      }
      return {.text = Wkt(ProjObject(proj_crs_alter_cs_linear_unit(context_.get(), registered.get(), "unknown",
                                                                   definition_.UOMLengthInMeters, nullptr, nullptr)))};
    }
    if (const ProjObject cited = FromCitation()) return {.text = Wkt(cited)};
    if (!is_geographic && definition_.Model != ModelTypeProjected)
      throw Error("its CRS is neither geographic nor projected");
    return {.text = Wkt(FromParameters(is_geographic)), .is_lon_lat = is_geographic && IsInPlainDegrees()};
  }

 private:
  ProjObject FromCode(int code, PJ_CATEGORY category) const {
    if (!IsCode(code)) return nullptr;
    return ProjObject(
        proj_create_from_database(context_.get(), "EPSG", std::to_string(code).c_str(), category, 0, nullptr));
  }

  bool HasUnitOfKeys(const PJ* crs) const {
    const ProjObject axes(proj_crs_get_coordinate_system(context_.get(), crs));
    double metres = definition_.UOMLengthInMeters;
    if (axes)
      proj_cs_get_axis_info(context_.get(), axes.get(), 0, nullptr, nullptr, nullptr, &metres, nullptr, nullptr,
                            nullptr);
    return std::abs(metres - definition_.UOMLengthInMeters) <= 1e-9 * metres;
  }

  bool IsInPlainDegrees() const {
    constexpr int kDatumToCrs = -2000;
    return definition_.PMLongToGreenwich == 0 && std::abs(definition_.UOMAngleInDegrees - 1) < 1e-9 &&
           std::ranges::all_of(
               definition_.TOWGS84, [](double shift) { return shift == 0; }) &&
           (!IsCode(definition_.Datum) || IsLikeWgs84(definition_.Datum + kDatumToCrs));
  }

  // ArcGIS and GDAL put WKT in a citation, above all for what the keys cannot express.
  ProjObject FromCitation() const {
    constexpr std::string_view kMark = "ESRI PE String = ";
    const size_t mark = keys_.text.find(kMark);
    if (mark == std::string::npos || definition_.Model == ModelTypeGeographic) return nullptr;
    const size_t start = mark + kMark.size();
    const std::string wkt = keys_.text.substr(start, keys_.text.find('|', start) - start);
    if (!wkt.starts_with("PROJCS") && !wkt.starts_with("GEOGCS")) return nullptr;
    return ProjObject(proj_create(context_.get(), wkt.c_str()));
  }

  ProjObject RegisteredBase() const {
    if (ProjObject base = FromCode(definition_.GCS, PJ_CATEGORY_CRS)) return base;
    const ProjObject datum = FromCode(definition_.Datum, PJ_CATEGORY_DATUM);
    if (!datum) return nullptr;
    const ProjObject axes(proj_create_ellipsoidal_2D_cs(context_.get(), PJ_ELLPS2D_LATITUDE_LONGITUDE, nullptr, 0));
    return ProjObject(proj_create_geographic_crs_from_datum(context_.get(), "unknown", datum.get(), axes.get()));
  }

  ProjObject FromParameters(bool is_geographic) const {
    if (!(definition_.SemiMajor > 0)) throw Error("its CRS has no ellipsoid");
    std::string text =
        std::format("{} +a={} +b={} +type=crs", is_geographic ? "+proj=longlat" : ProjectionText(definition_),
                    definition_.SemiMajor, definition_.SemiMinor > 0 ? definition_.SemiMinor : definition_.SemiMajor);
    if (definition_.PMLongToGreenwich != 0) text += std::format(" +pm={}", definition_.PMLongToGreenwich);
    for (int i = 0; i < definition_.TOWGS84Count; ++i)
      text += std::format("{}{}", i == 0 ? " +towgs84=" : ",", definition_.TOWGS84[i]);
    ProjObject crs(proj_create(context_.get(), text.c_str()));
    if (!crs || definition_.TOWGS84Count > 0) return crs;
    if (const ProjObject base = RegisteredBase())
      crs.reset(proj_crs_alter_geodetic_crs(context_.get(), crs.get(), base.get()));
    if (crs && is_geographic && std::abs(definition_.UOMAngleInDegrees - 1) > 1e-9) {
      const double radians = definition_.UOMAngleInDegrees * std::numbers::pi / 180;
      crs.reset(proj_crs_alter_cs_angular_unit(context_.get(), crs.get(), "unknown", radians, nullptr, nullptr));
    }
    return crs;
  }

  std::string Wkt(const ProjObject& crs) const {
    constexpr std::array<const char*, 2> kOptions{"MULTILINE=NO", nullptr};
    const char* wkt = crs ? proj_as_wkt(context_.get(), crs.get(), PJ_WKT2_2019, kOptions.data()) : nullptr;
    if (wkt == nullptr) throw Error("PROJ does not accept the parameters of its CRS");
    return ToValidUtf8(wkt);
  }

  ProjContext context_ = MakeContext();
  GeoKeys keys_;
  GTIFDefn definition_;
};

}  // namespace

CrsName DefineCrs(GeoKeys keys) {
  try {
    return Definer(std::move(keys)).Define();
  } catch (const Error& error) {
    return {.problem = error.what()};
  }
}

}  // namespace beacon::tiff
