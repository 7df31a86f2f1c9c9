//! The release table, in the form that the settings, permission and MCP modules take.

use crate::release::Behaviour::*;
use crate::release::Release;
use crate::{mcp, permission, settings};

pub fn settings(release: Release) -> settings::Quirks {
    settings::Quirks {
        overwrites_unparsable_file: release.has(OverwritesBrokenFile),
        overwrites_unknown_value: release.has(OverwritesUnknownValue),
        config_takes_bom: release.has(ConfigTakesBom),
        settings_take_bom: release.has(SettingsTakeBom),
        provider_holds_after_bom: release.has(ProviderHoldsAfterBom),
        auto_by_default: release.has(AutoByDefault),
    }
}

pub fn permission(release: Release) -> permission::Quirks {
    permission::Quirks {
        temp_is_writable: release.has(TempIsWritable),
        wordless_rule_allows_all: release.has(WordlessRuleAllowsAll),
        outside_access_grants_writes: release.has(OutsideAccessWrites),
        workspace_reads_ask: release.has(WorkspaceReadsAsk),
        always_proceed_covers_mcp_and_urls: release.has(ProceedCoversMcpAndUrls),
        url_reads_ask: release.has(UrlReadsAsk),
        multiline_rules_match: release.has(MultilineRulesMatch),
        unsandboxed_rules_apply: release.has(UnsandboxedRulesApply),
        strict_overrides_mode: release.has(StrictOverridesMode),
        windows_shells_need_exact_rule: release.has(ShellsNeedExactRule),
    }
}

pub fn mcp(release: Release) -> mcp::Quirks {
    mcp::Quirks {
        skips_malformed_entry: release.has(SkipsMalformedServer),
        config_takes_bom: release.has(McpConfigTakesBom),
        config_takes_comments: release.has(McpConfigTakesComments),
        servers_outlive_run: release.has(ServersOutliveRun),
        rejects_undeclared_arguments: release.has(RejectsUndeclaredKeys),
        open_schemas_take_any_argument: release.has(OpenSchemasTakeAnyKey),
        always_load_is_eager: release.has(AlwaysLoadIsEager),
        sends_root_conversation_id: release.has(SendsRootConversation),
        inlines_10_kb: release.has(Inlines10Kb),
        rules_govern_eager_tools: release.has(RulesGovernEagerTools),
    }
}
