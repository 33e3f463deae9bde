- id: lesson-lint
  name: lint lessons
  description: Checks the frontmatter and keywords of lessons.
  entry: lifecycle lint
  language: python
  types: [markdown]
  require_serial: true
