#pragma once

#include <catch2/catch.hpp>

#include "classad/io/write.h"
#include "classad/unparse.h"

template <>
struct Catch::StringMaker<parley::classad::Ad> {
  static std::string convert(const parley::classad::Ad& ad) {
    return format_ad(ad, parley::classad::FileForm::bracketed);
  }
};

template <>
struct Catch::StringMaker<parley::classad::Expr> {
  static std::string convert(const parley::classad::Expr& expr) { return unparse(expr); }
};
