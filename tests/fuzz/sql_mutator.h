#pragma once

#include <random>
#include <string>
#include <vector>

#include "sql/lexer.h"

namespace sandur::fuzz {

// Changes SQL by whole tokens and operands, so that most of what it makes gets past the parser.
class SqlMutator {
 public:
  SqlMutator(std::vector<std::string> seeds, std::vector<std::string> phrases);

  std::string Mutate(const std::string& script, unsigned seed);

 private:
  using Texts = std::vector<std::string>;

  const std::string& AnyOf(const Texts& texts) { return texts[random_() % texts.size()]; }
  std::string AnyOperand();
  std::string Around(const std::string& operand);
  std::string WithOperandChanged(const std::string& script, const std::vector<sql::Token>& tokens);
  std::string WithTokensChanged(const std::string& script, const std::vector<sql::Token>& tokens);

  std::minstd_rand random_;
  Texts seeds_;
  Texts phrases_;
  // All of these come from the seeds.
  Texts functions_;
  Texts calls_;
  Texts operands_;
};

}  // namespace sandur::fuzz
