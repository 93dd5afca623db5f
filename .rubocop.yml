inherit_mode:
  merge:
    - Exclude
    - Include
    - AllowedNames
    - AllowedIdentifiers

AllCops:
  TargetRubyVersion: 3.1
  NewCops: enable
  SuggestExtensions: false
  Include:
    - .ci/**/*.rb
  Exclude:
    - pkg/**/*
    - tmp/**/*

Layout/LeadingCommentSpace:
  AllowRBSInlineAnnotation: true

Layout/LineLength:
  Max: 120

Metrics/AbcSize:
  Max: 25

Metrics/BlockLength:
  Exclude:
    - rakelib/*.rake
    - test/**/*

Metrics/ClassLength:
  Max: 150
  Exclude:
    - test/**/*

Metrics/CyclomaticComplexity:
  Max: 8

Metrics/MethodLength:
  Max: 15

Metrics/ParameterLists:
  CountKeywordArgs: false
  # A tile kernel takes its arrays and their sizes.
  Exclude:
    - examples/kernels/*
    - test/kernels/tile_kernel_test.rb

# Formulas read best with the letters that the textbooks use.
Naming/MethodParameterName:
  MinNameLength: 1

# Numo's names.
Naming/VariableNumber:
  AllowedIdentifiers:
    - count_0
    - count_1

Style/FormatStringToken:
  EnforcedStyle: unannotated

# mkmf is configured through globals.
Style/GlobalVars:
  Exclude:
    - ext/cumo/extconf.rb

Style/StringLiterals:
  EnforcedStyle: double_quotes

Style/StringLiteralsInInterpolation:
  EnforcedStyle: double_quotes
