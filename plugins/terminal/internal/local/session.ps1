# Makes PowerShell take its commands from descriptor 27, a line of base64 each, and report on descriptor 28:
#   started          ended CODE DIRECTORY          state STATE
# The console host asks PSConsoleHostReadLine for each line, and runs what that gives as if it were typed.
Remove-Module PSReadLine -ErrorAction Ignore
$global:MaximumHistoryCount = 64
$__bs.Reports = [IO.StreamWriter]::new((__bs_open 28 Write), $__bs.Text)
$__bs.Reports.AutoFlush = $true
$__bs.Running = $false

__bs_define __bs_encode { [Convert]::ToBase64String($__bs.Text.GetBytes($args[0])) }

# What a new shell needs to take over from this one.
__bs_define __bs_save {
  $words = @($ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath)
  $words += foreach ($entry in [Environment]::GetEnvironmentVariables().GetEnumerator()) { $entry.Key; $entry.Value }
  $__bs.Reports.WriteLine('state ' + (__bs_encode ($words -join [char] 0)))
}
$null = Register-EngineEvent PowerShell.Exiting -SupportEvent -Action { __bs_save }

__bs_define __bs_restore {
  $words = (__bs_decode $args[0]).Split([char] 0)
  Remove-Item Env:* -ErrorAction Ignore
  for ($i = 1; $i + 1 -lt $words.Count; $i += 2) {
    if ($words[$i] -notlike '=*') { [Environment]::SetEnvironmentVariable($words[$i], $words[$i + 1]) }
  }
  Set-Location -LiteralPath $words[0] -ErrorAction Ignore
}

# If this failed, the host would read a line from the terminal and run it. So any failure ends the shell instead.
__bs_define __bs_read {
  $succeeded = $?
  try {
    if ($__bs.Running) {
      $code = __bs_code $succeeded
      $last = Microsoft.PowerShell.Core\Get-History -Count 1
      if ($last -and $last.Id -ne $__bs.History) {
        $__bs.History = $last.Id
        if ($last.ExecutionStatus -eq 'Stopped') { $code = 130 }
      }
      $__bs.Reports.WriteLine('ended ' + $code + ' ' + (__bs_encode $ExecutionContext.SessionState.Path.CurrentFileSystemLocation.ProviderPath))
      __bs_save
    }
    $line = $__bs.Commands.ReadLine()
    if ($null -eq $line) { [Environment]::Exit(0) }
    while ([Console]::KeyAvailable) { $null = [Console]::ReadKey($true) }
    # The first statement resets $?, which an empty command would leave as it was.
    $source = __bs_prepare (__bs_decode $line)
    if (-not $__bs.Last -and $source -notmatch '^throw|\}\s*$') { $source += [Environment]::NewLine + '$null = 0' }
    $__bs.Running = $true
    $__bs.Reports.WriteLine('started')
    $source + [Environment]::NewLine
  } catch {
    [Console]::Error.WriteLine($_)
    [Environment]::Exit(1)
  }
}
$__bs.History = 0

# An alias wins over any function, such as PSReadLine's. The host looks only for a function, though.
__bs_define PSConsoleHostReadLine { }
Set-Alias PSConsoleHostReadLine __bs_read -Scope Global -Option Constant

# A prompt, and the line end before it, would be the last of a command's output. The host's own switch is not public.
try {
  $__bs.UI = $Host.GetType().GetProperty('ExternalHost', [Reflection.BindingFlags] 'NonPublic, Instance').GetValue($Host).UI
  $__bs.UI.GetType().GetProperty('NoPrompt', [Reflection.BindingFlags] 'NonPublic, Instance').SetValue($__bs.UI, $true)
} catch {
  $Error.Clear()
  __bs_define __bs_prompt { [string][char] 13 }
  Set-Alias prompt __bs_prompt -Scope Global -Option Constant
}
