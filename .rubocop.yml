inherit_mode:
  merge:
    - Exclude
    - AllowedNames

AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false
  Exclude:
    - pkg/**/*
    - tmp/**/*

Layout/LineLength:
  Max: 120

Metrics/AbcSize:
  Max: 25

Metrics/BlockLength:
  Exclude:
    - test/**/*

Metrics/ClassLength:
  Max: 150
  Exclude:
    - test/**/*

Metrics/MethodLength:
  Max: 15

Metrics/ParameterLists:
  CountKeywordArgs: false

# Formulas read best with the letters that the textbooks use.
Naming/MethodParameterName:
  MinNameLength: 1

Style/FormatStringToken:
  EnforcedStyle: unannotated

Style/StringLiterals:
  EnforcedStyle: double_quotes

Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes
