#pragma once

// The results of Java's StrictMath, to the last bit, which the C library's often differ in.
namespace sandur::analyzer::strict {

double Exp(double x);
double Expm1(double x);
double Log(double x);
double Log1p(double x);
double Log10(double x);
double Pow(double x, double y);
double Cbrt(double x);
double Hypot(double x, double y);
double Sinh(double x);
double Cosh(double x);
double Tanh(double x);
double Asin(double x);
double Acos(double x);
double Atan(double x);
double Atan2(double y, double x);

}  // namespace sandur::analyzer::strict
