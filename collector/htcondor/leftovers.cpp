#include "collector/htcondor/leftovers.h"

#include "classad/forms.h"
#include "classad/parse.h"
#include "collector/htcondor/ads.h"
#include "negotiator/pool/resources.h"

namespace parley::htcondor {

std::vector<classad::Attribute> leftover_fence(const classad::Ad& slot,
                                               std::optional<double> least_cores) {
  using classad::BinaryOperator;
  using classad::Expr;
  const auto parse = [](std::string_view text) {
    return classad::parse_expression(text, classad::Syntax::old_style);
  };
  // The mark is on the match's own ad alone, as the schedd does not copy it.
  static const classad::Name mark("ParleyOffer");
  static const Expr is_leftover = parse("MY.PartitionableSlot =?= true && MY.ParleyOffer =!= true");
  static const Expr cores = parse("MY.Cpus");

  Expr stop = is_leftover;
  if (least_cores) {
    const Expr too_few(
        classad::Binary{BinaryOperator::less, cores, negotiator::amount_literal(*least_cores)});
    stop = Expr(classad::Binary{BinaryOperator::logical_and, stop, too_few});
  }
  // Jobs' Requirements may read the startd's identity, so it stays until then.
  const Expr* identity = slot.find(names().authenticated_identity);
  const Expr reserved_for(classad::Conditional{stop, text_literal("the next negotiation cycle"),
                                               identity != nullptr ? *identity : Expr()});
  return {{mark, boolean_literal(true)},
          {names().restrict_to_identity, stop},
          {names().authenticated_identity, reserved_for}};
}

}  // namespace parley::htcondor
