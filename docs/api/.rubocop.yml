inherit_from: ../../.rubocop.yml

# These files only carry comments for YARD.
Lint/EmptyClass:
  AllowComments: true

Style/ClassAndModuleChildren:
  Enabled: false
