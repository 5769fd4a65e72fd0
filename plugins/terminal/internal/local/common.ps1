# What every PowerShell reads first, before session.ps1 or single.ps1.
# All three stay within Windows PowerShell 5.1. They travel as an argument, so they hold no double quote.
New-Variable __bs @{ Text = [Text.UTF8Encoding]::new($false); Error = $null; Last = $null } -Scope Global -Option Constant
$global:ProgressPreference = 'SilentlyContinue'
$global:OutputEncoding = $__bs.Text
try { [Console]::OutputEncoding = $__bs.Text; [Console]::InputEncoding = $__bs.Text } catch { $Error.Clear() }

function __bs_open($number, [IO.FileAccess] $access) {
  $name = 'BETTERSHELL_FILE_' + $number
  $handle = [Environment]::GetEnvironmentVariable($name)
  if ($handle) { Remove-Item ('Env:' + $name) } else { $handle = $number }
  [IO.FileStream]::new([Microsoft.Win32.SafeHandles.SafeFileHandle]::new([IntPtr][long] $handle, $true), $access)
}
$__bs.Commands = [IO.StreamReader]::new((__bs_open 27 Read))

# Defines a function that no command can remove or replace.
function __bs_define($name, $body) { $null = $ExecutionContext.InvokeProvider.Item.New('Function:global:' + $name, $null, $null, $body); $ExecutionContext.InvokeCommand.GetCommand($name, 'Function').Options = 'ReadOnly' }

__bs_define __bs_decode { $__bs.Text.GetString([Convert]::FromBase64String($args[0])) }

# Notes what __bs_code will need, and gives the text to run in the command's place.
__bs_define __bs_prepare {
  $errors = $null
  $tree = [Management.Automation.Language.Parser]::ParseInput($args[0], [ref] $null, [ref] $errors)
  $__bs.Last = $__bs.Error = $null
  if ($global:Error.Count) { $__bs.Error = $global:Error[0] }
  if ($tree.EndBlock -and $tree.EndBlock.Statements.Count) { $__bs.Last = $tree.EndBlock.Statements[-1].Extent }
  # The wrapper changes no value, but shows afterwards whether a program has set this anew.
  $code = $ExecutionContext.SessionState.PSVariable.Get('global:LASTEXITCODE')
  if ($code -and $null -ne $code.Value) { $code.Value = [psobject] $code.Value }
  if (-not $errors) { return $args[0] }
  # At a prompt, an unfinished command would wait for more lines.
  $__bs.Unparsed = [Management.Automation.ParseException]::new($errors)
  'throw $__bs.Unparsed'
}

# Gives a command's exit code, from its $?: that of its last program if that is what failed, else 0 or 1.
__bs_define __bs_code {
  if ($args[0]) { return 0 }
  $code = $ExecutionContext.SessionState.PSVariable.Get('global:LASTEXITCODE')
  if (-not $code -or $code.Value -isnot [int] -or $code.Value -is [psobject]) { return 1 }
  if ($global:Error.Count -and -not [object]::ReferenceEquals($global:Error[0], $__bs.Error)) {
    $record = $global:Error[0]
    if ($record -isnot [Management.Automation.ErrorRecord]) { return 1 }
    # 5.1 takes any redirected line of stderr for an error.
    if ($record.FullyQualifiedErrorId -match '^NativeCommandError|^ProgramExited') { return $code.Value }
    $at, $last = $record.InvocationInfo, $__bs.Last
    if (-not $at -or -not $last -or $at.ScriptLineNumber -gt $last.StartLineNumber) { return 1 }
    if ($at.ScriptLineNumber -eq $last.StartLineNumber -and $at.OffsetInLine -ge $last.StartColumnNumber) { return 1 }
  }
  if ($code.Value) { $code.Value } else { 1 }
}
