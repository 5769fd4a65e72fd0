// For the type check only. Each of these packages adds its service and its events to Cordis's Context.
import '@deepseek-ai/cordis-plugin-loader';
import '@deepseek-ai/dsh-agent';
import '@deepseek-ai/dsh-jobs';
import '@deepseek-ai/dsh-sandbox';
import '@deepseek-ai/dsh-sandbox-policy';
import '@deepseek-ai/dsh-settings';
import '@deepseek-ai/dsh-shell-env';
import '@deepseek-ai/dsh-skill';
import '@deepseek-ai/dsh-system-prompt';
import '@deepseek-ai/dsh-tools';
import '@deepseek-ai/dsh-user-approval';

declare module '@deepseek-ai/dsh-jobs' {
  interface JobKindMap {
    shell: 'shell';
  }
}
