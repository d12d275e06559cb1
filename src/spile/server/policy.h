#pragma once

#include "spile/project/document.h"

// What someone who has the token, but no account on the machine, may put into the project. A key
// of a source or destination is out of reach unless it is declared with `Console`.
namespace spile::server {

using project::Node;

/// Whether `kind`, a section of the project, holds sources or destinations.
bool IsConnection(std::string_view kind);

/// Of a connection.
bool IsSecretKey(std::string_view name);
bool IsPlainKey(std::string_view name);

/// `settings::BlankWrittenSecrets` for one definition of the section `kind`.
void BlankSecrets(std::string_view kind, Node& definition, std::string_view blank,
                  const settings::PartTest& test);

/// Fails with `kRefused` if `definition` could read a file or variable of the machine, load a
/// library, borrow the machine's identity or write outside of the project in `folder`.
Status CheckAllowed(std::string_view kind, const Node& definition, const std::string& folder);

/// A key whose change could send the secrets of a connection elsewhere, or use them for more.
std::optional<std::string> ChangeOfRoute(const Node& before, const Node& after);

}  // namespace spile::server
