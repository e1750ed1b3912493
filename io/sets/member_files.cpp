#include "io/sets/member_files.h"

#include "io/detect.h"
#include "model/runtime/scheduler.h"
#include <fmt/core.h>

namespace tl::io {

std::vector<MemberFile> readMemberFiles(const std::vector<std::string>& paths, const std::stop_token& stop)
{
    std::vector<MemberFile> members(paths.size());
    parallelFor(paths.size(), stop, [&](std::uint64_t i) {
        try {
            Checkpoint content = readFile(paths[i], {}, stop);
            content.settleNames();
            members[i].content = std::move(content);
        } catch (const Error& error) {
            members[i].error = error;
            members[i].isForeign = dynamic_cast<const NotATensorFile*>(&error) != nullptr;
        }
    });
    return members;
}

void adoptReports(Checkpoint& member, const std::string& label, Checkpoint& set)
{
    set.files.push_back(member.path);
    set.memberFormats[member.path] = member.format;
    set.globals.merge(member.globals);
    std::ranges::move(member.damage, std::back_inserter(set.damage));
    for (const std::string& warning : member.warnings)
        set.warnings.push_back(fmt::format("{}: {}", label, warning));
    for (ChecksummedPart& part : member.checksums)
        set.checksums.emplace_back(std::move(part)).name.insert(0, label + ": ");
}

} // namespace tl::io
