//! The releases that the fake knows, and all that differs between them.
//!
//! A row is a behaviour: its name, the routes or system where it shows, how we know, and the edges
//! at which it starts and stops to hold, in turn. [`at`] is an edge that a source dates.
//! [`between`] is one that was only seen from both sides; the fake then changes at the last
//! release of the range, unless `placed_at` names another.

use super::row::{Edge, Number, Row, Scope, at, between, by_chance, number};

/// The first and last release of each series, oldest first.
pub(super) const SERIES: &[(Number, Number)] = &[
    (number("1.1.8"), number("1.1.28")),
    (number("1.2.0"), number("1.2.17")),
    (number("1.3.0"), number("1.3.6")),
    (number("1.4.0"), number("1.4.12")),
    (number("1.5.0"), number("1.5.19")),
];

/// The behaviour already holds in the oldest release.
const OLDEST: Edge = Edge::At(SERIES[0].0);

macro_rules! table {
    ($($name:ident $scope:ident $evidence:literal $edges:tt;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Behaviour { $(#[doc = $evidence] $name),* }

        pub(super) static TABLE: &[Row] =
            &[$(Row { name: stringify!($name), edges: &$edges, scope: Scope::$scope }),*];
    };
}

table! {
    // Flags and subcommands
    SlashExpansion          Both     "changelog: --disable-slash-commands, and /plan under --mode plan" [at("1.1.9")];
    ModelFlags              Both     "changelog: --model and --effort were ignored before" [at("1.1.10")];
    ModelLabels             Both     "reported: `models` printed bare ids in 1.1.10, and labels in 1.1.11" [at("1.1.11")];
    StatusCommands          Both     "changelog: /usage, /model and others are answered; /clear is refused" [at("1.1.11")];
    ConfigCommands          Both     "changelog: /config, /help and others are answered" [at("1.1.12")];
    StructuredListings      Both     "changelog: `models` takes --output-format; progress leaves stdout" [at("1.1.12")];
    ModeFlag                Both     "changelog: --mode applies, and an unknown value warns" [at("1.1.12")];
    StartupWarnings         Both     "changelog: they were only logged before" [at("1.1.12")];
    ApiKeyRoute             Both     "changelog: modelProvider" [at("1.1.13")];
    StreamInput             Both     "changelog: --input-format" [at("1.1.15")];
    McpSubcommand           Both     "changelog" [at("1.1.16")];
    StrictPrompt            Both     "changelog: a flag taken as the prompt, or a stray argument, is an error" [at("1.1.18")];
    ListingsReadStdin       Both     "changelog: `models` and `agents` hung on an open pipe" [OLDEST, at("1.1.23")];
    ContinueFromRelatives   Both     "changelog: --continue looks in parent and child folders" [at("1.2.1")];
    CheckpointAtExit        Both     "changelog: the conversation's write-ahead log is folded into its database at exit" [at("1.1.26")];
    RemoteControl           Both     "seen in the help of 1.2.11, not of 1.1.18" [
        between("1.1.19", "1.2.11", "there are a flag `--remote-control` and a subcommand `remote-control`"),
    ];
    MicServe                Both     "seen in the help of 1.2.11, not of 1.1.18" [
        between("1.1.19", "1.2.11", "there is a subcommand `mic-serve`"),
    ];
    EffortMax               Both     "seen in the help of 1.2.11; reported absent in 1.2.2" [
        between("1.2.3", "1.2.11", "`--effort` takes `max`"),
    ];
    StrictSchema            Both     "changelog: --json-schema needs an object at its root" [at("1.2.14")];
    EffortXhigh             Both     "seen in a help of 1.2.15 or 1.2.16, not of 1.2.14" [
        between("1.2.15", "1.2.16", "`--effort` takes `xhigh`")
            .placed_at("1.2.15"),
    ];
    DefaultEffort           Both     "changelog: a base model name needs no --effort" [at("1.3.4")];
    UnknownAgentFails       Both     "changelog" [at("1.3.4")];
    BothPromptsFail         Both     "changelog: --print with --prompt-interactive exits 2" [at("1.3.4")];
    AutoMode                Both     "changelog: --mode auto" [at("1.3.5")];
    SettingsFlag            Both     "measured by bisection" [at("1.4.10")];
    RemoteAgentAndAcp       Both     "changelog: both appear in the help" [at("1.5.0")];
    QuotaCommandsRefused    Scripted "changelog: /usage, /quota and /credits exit 2" [at("1.5.11")];
    RemoteFlagsRefused      Scripted "changelog: --remote-control and --remote-agent exit 2" [at("1.5.12")];
    AgentsAndPluginCommands Both     "seen in /help of 1.3.6; not among the commands of the changelog of 1.1.12" [
        between("1.1.13", "1.3.6", "`/agents` and `/plugin` are answered without a model"),
    ];
    NoCreditsRecord         Account  "follows the account: one had no record in 1.1.18, and later ones had" [OLDEST, by_chance("1.1.19")];

    // Models
    Flash38                 Both     "changelog, for the scripted route; an account's list has it in 1.2.14, not in 1.1.18" [
        between("1.1.19", "1.2.14", "an account lists Gemini 3.8 Flash in place of 3.5 Flash")
            .placed_at("1.1.25").dated_on_scripted(),
    ];
    OlderGeminiRetired      Account  "seen listed in 1.2.14, not in 1.4.7" [
        between("1.2.15", "1.4.7", "an account no longer lists Gemini 3.7 Flash, 3.6 Flash and 3.1 Pro"),
    ];
    Argon                   Both     "changelog, for the scripted route; an account used it in 1.5.2, and none listed it in 1.2.14" [
        between("1.2.15", "1.5.2", "an account may list Gemini 4 Argon")
            .placed_at("1.4.3").dated_on_scripted(),
    ];
    HydrogenAndCarbon       Both     "changelog, for the scripted route; an account used Hydrogen in 1.5.9, and none listed it in 1.5.6" [
        between("1.5.7", "1.5.9", "an account may list Gemini 4 Hydrogen and Carbon")
            .placed_at("1.5.8").dated_on_scripted(),
    ];
    Neon                    Both     "changelog, for the scripted route; an account listed it in 1.5.13, and none in 1.5.6" [
        between("1.5.7", "1.5.13", "an account may list Gemini 4 Neon and the orchestrators, and then starts on Neon")
            .placed_at("1.5.12").dated_on_scripted(),
    ];
    ThinkingLevels          Scripted "seen as a budget in 1.2.15, and as a level in 1.5.0" [
        between("1.2.16", "1.5.0", "a request names Flash's `thinkingLevel`, in place of a `thinkingBudget`"),
    ];
    Claude55                Account  "one account listed it in 1.2.16, and none in 1.2.14" [
        between("1.2.15", "1.2.16", "an account may list Claude 5.5"),
    ];

    // Events and tools
    QuestionsStall          Both     "changelog" [OLDEST, at("1.1.12")];
    DamagedDeltas           Both     "changelog: U+FFFD in text_delta" [OLDEST, at("1.1.15")];
    CheckpointStep          Both     "seen in 1.1.18, not in 1.2.11" [
        OLDEST,
        between("1.1.19", "1.2.11", "the stream no longer has a `checkpoint` step"),
    ];
    InvalidCallsReturn      Both     "changelog: they ended the turn with NO_TOOL_CALL before 1.2.4; reported to go back to the model in 1.1.17" [
        OLDEST,
        between("1.1.18", "1.2.3", "a tool call with invalid arguments ends the turn with `NO_TOOL_CALL`")
            .placed_at("1.1.20"),
        at("1.2.4"),
    ];
    SearchTools             Both     "changelog: find_by_name, grep_search and list_dir are declared" [OLDEST, at("1.2.7")];
    WorkflowTool            Both     "seen in init.tools of 1.2.14, not of an earlier 1.2" [
        between("1.2.1", "1.2.14", "`init.tools` lists `run_workflow`"),
    ];
    MarketplaceTools        Both     "seen in init.tools of 1.2.15, not of 1.2.14" [at("1.2.15")];
    SecondToolGeneration    Both     "seen in 1.4.3, not in requests of 1.4.0" [
        between("1.4.1", "1.4.3", "the file tools are `read_file`, `write_file` and `edit_file`, and tools take other fields"),
    ];
    ExitCodeHeadsOutput     Both     "seen in 1.4.3, not in 1.3.3" [
        between("1.3.4", "1.4.3", "a command's output in the stream starts with `Command exited with code`"),
    ];
    UrlTool                 Both     "seen in requests of 1.4.0, not of 1.5.4" [
        OLDEST,
        between("1.4.1", "1.5.4", "the model is no longer offered `read_url_content`"),
    ];
    SchemaOnLaterTurns      Both     "changelog: a later turn could end in plain text before" [at("1.5.8")];
    TimedCommandOutput      Both     "seen in 1.5.13, not in 1.5.9" [
        between("1.5.10", "1.5.13", "a command's output in the stream starts with `Created At` and `Completed At`"),
    ];
    CommandLinesEndInCrlf   Both     "seen in 1.2.14; one capture of 1.1.18 has LF" [
        between("1.1.19", "1.2.14", "the lines of a command's output end in CRLF").placed_at("1.1.19"),
    ];
    FinishTakesNotes        Both     "seen in 1.3.1, not in 1.5.13; placed where the other tools lost them" [
        OLDEST,
        between("1.3.2", "1.5.13", "a response under `--json-schema` no longer has `toolAction` and `toolSummary`")
            .placed_at("1.4.3"),
    ];
    ReminderIsATurn         Both     "seen in 1.5.17; no capture shows an earlier reminder" [
        between("1.1.9", "1.5.17", "asking again for a structured answer is a `user_input` step, and counts as a turn")
            .placed_at("1.5.0"),
    ];
    QuestionsAreSkipped     Both     "seen in 1.2.15, not in 1.5.13" [
        OLDEST,
        between("1.2.16", "1.5.13", "the model gets an empty answer to its question, and no longer `User Skipped`"),
    ];
    AwaitsTasks             Both     "changelog" [at("1.1.28")];
    AwaitsTasksToDeadline   Both     "changelog: tasks were cancelled after 5 s of idleness before" [at("1.2.9")];
    DaemonsEnd              Both     "changelog" [at("1.2.9")];

    // Endings
    ToolErrorsAreFatal      Both     "changelog; a refused write is reported to exit 1 in 1.1.13" [OLDEST, at("1.1.20")];
    DenialCancels           Both     "seen CANCELED in 1.1.18; reported SUCCESS in 1.1.20" [
        OLDEST,
        between("1.1.19", "1.1.20", "a run that was refused a command ends `SUCCESS` and no longer `CANCELED`"),
    ];
    DeniedActions           Both     "changelog" [at("1.1.27")];
    TimeoutKeepsOutput      Both     "changelog: a timeout warns and exits 0" [at("1.1.28")];
    ErrorMarker             Both     "changelog: `error:` on stderr" [at("1.1.28")];
    NoDefaultTimeout        Both     "changelog: 5m before, when 0 was seen to expire at once" [at("1.2.6")];
    AgyErrorLine            Both     "changelog: AGY_ERROR and exit 3" [at("1.2.6")];
    ErrorAfterTextFails     Both     "changelog: exit 0 before" [at("1.2.10")];
    SessionSurvivesError    Both     "changelog: after part of an answer" [at("1.2.10")];
    SessionSurvivesAnyError Both     "seen to exit 3 in 1.2.15; reported to go on in 1.3.2" [
        between("1.2.16", "1.3.2", "stream input goes on after a model error that came before any text"),
    ];
    UnboundedTaskWait       Both     "reported as 30 minutes in 1.2.12; seen without a limit in 1.5.13" [
        between("1.2.13", "1.5.13", "without a deadline, the wait for background tasks no longer ends after 30 minutes"),
    ];
    InterruptedText         Both     "reported in 1.2.11; seen otherwise in 1.1.18" [
        between("1.1.19", "1.2.11", "the error after a signal is `interrupted`"),
    ];
    FinishedReason          Both     "changelog" [at("1.4.11")];
    TimeoutFails            Both     "changelog; measured not to hold under stream input" [at("1.5.0")];
    BashAndEditNames        Both     "seen in denied_actions of 1.5.13, not of 1.5.6" [
        between("1.5.7", "1.5.13", "`denied_actions` has the display names `Bash` and `Edit`"),
    ];
    RefusedCommandLooksDone Both     "a race: seen DONE in 1.3.3, and both DONE and ERROR in 1.5.13" [OLDEST, by_chance("1.5.13")];
    BadLineRepeatsAnswer    Both     "seen in 1.5.13, not in 1.1.18" [
        between("1.1.19", "1.5.13", "the result for a bad line of stream input repeats the last answer"),
    ];
    RecoveredRetryIsError   Both     "measured in 1.2.7 and 1.2.8; SUCCESS in 1.5.13" [OLDEST, at("1.5.13")];
    OldErrorSticks          Both     "reported in 1.1.27, 1.2.6, 1.2.15 and 1.5.12; its end is inferred from the row above" [
        between("1.1.9", "1.1.27", "a good turn repeats the error of an earlier one"),
        between("1.5.13", "1.5.19", "a good turn may no longer repeat the error of an earlier one, though no source shows it")
            .placed_at("1.5.13"),
    ];

    // ACP
    AcpOffersOnlyGemini        Account "changelog: other models went only to some editors" [OLDEST, at("1.5.1")];
    AcpClosingStrandsPrompt    Both    "changelog: a prompt hung when its session was closed, loaded or resumed" [OLDEST, at("1.5.1")];
    AcpCancelOutlivesPrompt    Both    "changelog: a cancel could stop the next prompt" [OLDEST, at("1.5.1")];
    AcpPromptUsage             Both    "seen in 1.5.5, not in 1.5.0" [
        between("1.5.1", "1.5.5", "under `agy acp` the reply to a prompt has `usage`"),
    ];
    AcpAutoMode                Account "changelog" [at("1.5.4")];
    AcpKeepsMode               Both    "changelog: when an open session is loaded or resumed" [at("1.5.4")];
    AcpUsageUpdates            Both    "changelog" [at("1.5.8")];
    AcpEchoesPrompt            Both    "seen in 1.5.5 and 1.5.7, not in 1.5.13" [
        OLDEST,
        between("1.5.8", "1.5.13", "`agy acp` no longer repeats a prompt as a `user_message_chunk`"),
    ];
    AcpErrorsNameTheirCause    Both    "changelog" [at("1.5.9")];
    AcpDiffsGainNewline        Both    "changelog" [OLDEST, at("1.5.9")];
    AcpServerNamesTakeSpaces   Both    "changelog" [at("1.5.9")];
    AcpFallsBackToAccount      Both    "changelog: when the settings name an API key that is not there" [at("1.5.9")];
    AcpTasksOutlivePrompt      Both    "changelog: a task's end is told at once, and a cancel stops the task" [at("1.5.10")];
    AcpCommandsInSessionFolder Both    "changelog; measured otherwise in 1.5.0" [at("1.5.13")];
    AcpSendsAttachments        Both    "changelog" [at("1.5.13")];
    AcpShowsRetries            Both    "changelog" [OLDEST, at("1.5.13")];

    // Retries
    WaitsAsAsked            Both     "changelog: a retry waits for the server's delay" [at("1.1.11")];
    Retries502              Both     "changelog" [at("1.1.22")];
    Retries503ForLong       Both     "changelog; three attempts before are inferred" [at("1.1.28")];
    SafetyBlockReported     Both     "changelog" [at("1.2.0")];
    RetriesTransientErrors  Both     "changelog: 504, a per-minute 429 and broken streams" [at("1.2.1")];
    BackoffCapped           Both     "changelog: 30 s" [at("1.2.7")];
    SpentQuotaEndsRun       Both     "changelog" [at("1.2.12")];
    LongDelayEndsRun        Both     "changelog: over 30 s" [at("1.2.13")];
    SafetyRetriesEnd        Account  "changelog" [at("1.4.5")];
    SafetyRetriesEndByKey   Scripted "changelog" [at("1.5.0")];
    RetryAfterHeader        Scripted "changelog" [at("1.5.0")];
    WaitsFourMinutes        Both     "changelog" [at("1.5.10")];

    // Permissions
    TempIsWritable          Both     "changelog" [at("1.1.9")];
    WordlessRuleAllowsAll   Both     "changelog" [OLDEST, at("1.1.11")];
    OutsideAccessWrites     Both     "changelog" [OLDEST, at("1.1.14")];
    WorkspaceReadsAsk       Both     "changelog" [OLDEST, at("1.1.20")];
    ProceedCoversMcpAndUrls Both     "changelog" [at("1.1.21")];
    UrlReadsAsk             Both     "changelog" [at("1.1.28")];
    MultilineRulesMatch     Both     "changelog" [at("1.4.9")];
    UnsandboxedRulesApply   Both     "measured in 1.5.5 and 1.5.6" [OLDEST, at("1.5.6")];
    AutoByDefault           Both     "changelog; with an API key only /config shows it" [at("1.5.7")];
    StrictOverridesMode     Both     "changelog" [at("1.5.7")];
    StrictHonoursAllowRules Both     "measured: ignored in 1.2.8, honoured in 1.5.13" [
        between("1.2.9", "1.5.13", "an allow rule holds under `strict`"),
    ];
    AutoReadsAnywhere       Account  "measured in 1.5.13 and 1.5.14" [at("1.5.14")];
    ShellsNeedExactRule     Windows  "changelog" [at("1.5.8")];
    LaunchFolderIgnored     Account  "reported in 1.1.24, 1.1.28, 1.2.7 and 1.2.10; not in 1.2.5 or 1.2.14" [
        between("1.1.9", "1.1.24", "the launch folder is no longer part of the workspace"),
        between("1.1.25", "1.1.27", "the launch folder may be part of the workspace again, though no source shows it")
            .placed_at("1.1.25"),
        between("1.1.26", "1.1.28", "the launch folder is not part of the workspace, if it was again"),
        between("1.2.0", "1.2.5", "the launch folder is part of the workspace again")
            .placed_at("1.2.0"),
        between("1.2.6", "1.2.7", "the launch folder is no longer part of the workspace"),
        between("1.2.11", "1.2.14", "the launch folder is part of the workspace again")
            .placed_at("1.2.11"),
    ];

    // Settings
    OverwritesBrokenFile    Both     "changelog" [OLDEST, at("1.1.16")];
    OverwritesUnknownValue  Both     "changelog" [OLDEST, at("1.1.20")];
    ConfigTakesBom          Both     "changelog" [at("1.2.16")];
    SettingsTakeBom         Both     "changelog" [at("1.5.8")];
    ProviderHoldsAfterBom   Both     "changelog" [at("1.5.9")];

    // Customisations
    LaunchFolderCustomises  Both     "changelog, for agents; hooks did not load in 1.2.6, and did in 1.2.15" [at("1.2.11")];
    PluginsTakeBom          Both     "changelog" [at("1.3.1")];
    CustomisationTakesBom   Both     "changelog" [at("1.5.8")];
    ListsAreRecursive       Both     "changelog: an entry of skills.json and the like was searched at every depth" [OLDEST, at("1.2.10")];
    ParentListsAreRead      Both     "changelog" [at("1.2.16")];
    ListsStayInRepository   Both     "changelog, for a workspace's skills and plugins" [at("1.5.2")];
    DescriptionsTakeColons  Both     "changelog" [at("1.3.6")];
    SkillsHideCommands      Both     "changelog: disable-slash-command" [at("1.1.12")];
    SkillNamedAfterFolder   Both     "seen as `SKILL` in the engine of 1.3.1, and under its folder's name in 1.5.17" [
        between("1.3.2", "1.5.17", "a skill without a `name` takes its folder's, in place of `SKILL`"),
    ];
    SkillsInHomeAgents      Both     "changelog: ~/.agents/skills" [at("1.5.17")];
    RulesShareBudget        Both     "changelog: 20,000 tokens" [at("1.2.7")];
    AgentsChooseInheritance Both     "changelog: inheritCustomizations" [at("1.1.14")];
    AgentsInheritByDefault  Both     "changelog" [at("1.1.25")];
    AgentsExcludeDefaults   Both     "changelog: excludeDefaultComponents" [at("1.2.1")];
    SubagentQuestionsStall  Both     "changelog" [OLDEST, at("1.3.6")];
    PluginServersArePrefixed Both    "changelog: PLUGIN_SERVER" [at("1.2.2")];
    ManifestInSubfolder     Both     "changelog: .antigravity-plugin/plugin.json" [at("1.3.2")];
    PluginListIsText        Both     "changelog: a JSON list of imports before" [at("1.3.4")];
    PluginOutputColoured    Both     "changelog: also in a pipe" [OLDEST, at("1.4.3")];
    PluginInstallNamesParts Both     "changelog" [at("1.4.8")];

    // Hooks
    PostHookHearsAllSteps   Both     "changelog: PostToolUse fired for steps that are no tool's" [OLDEST, at("1.1.9")];
    HooksSeeTheEnd          Both     "changelog: Stop never fired, and PostInvocation missed the last call" [at("1.1.10")];
    SessionStartHooks       Both     "seen in 1.2.16; 1.1.18 was known to have five events" [
        between("1.1.19", "1.2.16", "there may be a hook event `SessionStart`").placed_at("1.1.19"),
    ];
    PluginHooksRun          Both     "reported not to in 1.1.24; seen in 1.2.6" [
        between("1.1.25", "1.2.6", "a plugin's hooks run").placed_at("1.1.25"),
    ];
    PluginHooksListed       Both     "changelog: /hooks left them out before" [at("1.2.3")];
    PostHookFailsTool       Both     "changelog; seen in 1.3.3" [OLDEST, at("1.4.3")];
    HookInputHasPrompt      Both     "changelog: lastUserInput" [at("1.4.7")];
    PreInvocationTerminates Both     "changelog" [at("1.4.11")];
    PluginHookVariables     Both     "changelog: PLUGIN_ROOT and PLUGIN_DATA" [at("1.5.3")];
    HookInputNamesEvent     Both     "changelog: hookEventName, cwd and toolCall.id" [at("1.5.4")];
    StopInputHasFlag        Both     "changelog: continuationActive" [at("1.5.6")];
    HookLinesTakeQuotes     Windows  "changelog" [at("1.5.8")];

    // MCP
    SkipsMalformedServer    Both     "changelog" [at("1.1.14")];
    McpConfigTakesBom       Both     "changelog" [at("1.1.23")];
    McpConfigTakesComments  Both     "changelog" [at("1.1.24")];
    ServersOutliveRun       Both     "changelog; reported in 1.1.9" [OLDEST, at("1.1.24")];
    RejectsUndeclaredKeys   Both     "changelog" [at("1.1.27")];
    OpenSchemasTakeAnyKey   Both     "changelog" [at("1.2.1")];
    AlwaysLoadIsEager       Both     "changelog" [at("1.3.3")];
    SendsRootConversation   Both     "changelog" [at("1.4.4")];
    Inlines10Kb             Both     "changelog" [at("1.4.7")];
    RulesGovernEagerTools   Both     "changelog" [at("1.5.8")];
}
