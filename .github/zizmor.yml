rules:
  unpinned-uses:
    config:
      # GitHub's own actions, and testmend in the examples, are named by tag. Any other needs a commit.
      policies:
        actions/*: ref-pin
        YOUR_ORG/testmend: ref-pin
        "*": hash-pin
