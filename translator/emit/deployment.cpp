#include "emit/deployment.hpp"

#include <fmt/core.h>

namespace spile::emit {

std::string write_deployment(const Deployment& deployment) {
  if (deployment == Deployment{}) return "";
  const char* name = "stapdev";
  if (deployment.privilege == STP_PRIVILEGE_STAPSYS) name = "stapsys";
  if (deployment.privilege == STP_PRIVILEGE_STAPUSR) name = "stapusr";
  return fmt::format(
      "\n#include \"abi/deployment.h\"\n"
      "const struct stp_deployment stp_deployment = {{ .privilege = {}, .bulk_mode = {:d} }};\n"
      "STP_MODULE_INFO(privilege_info, \"spile_privilege={}\");\n",
      deployment.privilege, deployment.bulk_mode, name);
}

}  // namespace spile::emit
