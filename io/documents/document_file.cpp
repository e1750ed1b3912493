#include "io/documents/document_file.h"

#include "io/base/file/atomic_file.h"
#include "io/base/file/file_source.h"
#include "io/base/impostors.h"
#include "io/base/input.h"
#include "io/formats/pickle/pickle.h"
#include "model/core/text.h"

#include <filesystem>

namespace tl::io {
namespace {

enum class DocumentKind : std::uint8_t { Text, Json, Rules, Picture, Other };

DocumentKind documentKindOf(std::string_view head)
{
    if (isPicture(head) || (head.starts_with("BM") && !isText(head)))
        return DocumentKind::Picture;
    if (!isText(head) || pickle::looksLikePickle(head))
        return DocumentKind::Other;
    if (!startsLikeJsonObject(head))
        return DocumentKind::Text;
    return head.find("tensorloupe_rules") != std::string_view::npos ? DocumentKind::Rules : DocumentKind::Json;
}

/// Scripts and vocabularies are text too.
bool isReport(const std::string& path, std::string_view head)
{
    const std::string extension = asciiLower(std::filesystem::path(followLinks(path)).extension().string());
    return extension == ".csv" || extension == ".tsv" || extension == ".html" || extension == ".htm" ||
           head.starts_with("<!DOCTYPE html>") || head.starts_with("a,b,status");
}

void requireDocumentPath(const std::string& path, DocumentKind kind, const std::vector<std::string>& inputs)
{
    InputFiles(inputs).requireNotAmong(path);
    if (std::error_code ignored; !std::filesystem::exists(destinationOf(path, Overwrite::Replace), ignored))
        return;
    const std::string head = headOf(*fileSource(path));
    if (!head.empty() && (documentKindOf(head) != kind || (kind == DocumentKind::Text && !isReport(path, head))))
        throw Error("is a file of another kind, such as a checkpoint, and is not replaced; choose another name", path);
}

} // namespace

void requireReportPath(const std::string& path, const std::vector<std::string>& inputs)
{
    requireDocumentPath(path, DocumentKind::Text, inputs);
}

void saveDocument(const std::string& path, const std::string& content, const std::vector<std::string>& inputs)
{
    const DocumentKind kind = documentKindOf(std::string_view(content).substr(0, headBytes));
    // What is of no known kind could not be told from a checkpoint.
    if (kind == DocumentKind::Other)
        return writeWholeFile(path, content, Overwrite::Refuse);
    requireDocumentPath(path, kind, inputs);
    writeWholeFile(path, content, Overwrite::Replace);
}

} // namespace tl::io
