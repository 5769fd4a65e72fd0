- insert:
    - id: better-shell-terminal
      name: bettershell-dsh/terminal
    - id: better-shell-tools
      name: bettershell-dsh/tools
