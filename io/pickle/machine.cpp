#include "io/pickle/machine.h"

#include "io/pickle/literals.h"
#include "model/core/error.h"
#include "model/core/limits.h"

#include <fmt/core.h>

#include <bit>

namespace tl::io::pickle {
namespace {

constexpr std::size_t longestNameOrNumber = 4096;
constexpr std::size_t longestTextLine = limits::pickleMemoryBytes / 4;
constexpr std::size_t allocationOverhead = 16;
/// A growing vector holds up to twice what it uses, and its old block too while it moves.
constexpr std::size_t growingSlotCost = 2 * sizeof(Value);

} // namespace

Machine::Machine(Pickle& pickle, std::uint64_t offset) : m_pickle(pickle), m_cursor(pickle.source(), offset) {}

void Machine::run(const std::stop_token& stop)
{
    std::uint64_t start = m_cursor.position();
    try {
        for (std::uint64_t steps = 1;; ++steps, start = m_cursor.position()) {
            if (steps % 65536 == 0)
                throwIfStopped(stop);
            if (steps > limits::pickleSteps)
                limits::refuse("pickle instructions", limits::pickleSteps);
            const auto op = static_cast<Op>(m_cursor.byte());
            if (op == Op::Stop)
                break;
            if (!runBookkeeping(op) && !runNumber(op) && !runContainer(op) && !runString(op) && !runCall(op))
                throw Error(fmt::format("0x{:02x} is not an opcode; the data is corrupt", static_cast<unsigned>(op)));
        }
        m_pickle.m_root = pop();
        m_pickle.m_end = m_cursor.position();
    } catch (const Error& error) {
        throw Error(fmt::format("pickle, at byte {}: {}", start, error.cause()));
    }
}

bool Machine::runNumber(Op op)
{
    switch (op) {
    case Op::None:
        push({});
        break;
    case Op::NewTrue:
    case Op::NewFalse:
        push(Value(op == Op::NewTrue));
        break;
    case Op::BinInt1:
        push(Value(std::int64_t{m_cursor.byte()}));
        break;
    case Op::BinInt2:
        push(Value(static_cast<std::int64_t>(m_cursor.littleEndian(2))));
        break;
    case Op::BinInt:
        push(Value(std::int64_t{static_cast<std::int32_t>(m_cursor.littleEndian(4))}));
        break;
    case Op::Int:
    case Op::Long:
        pushDecimal(m_cursor.line(longestNameOrNumber));
        break;
    case Op::Long1:
        pushLong(m_cursor.byte());
        break;
    case Op::Long4:
        pushLong(m_cursor.littleEndian(4));
        break;
    case Op::Float:
        push(Value(parseFloat(m_cursor.line(longestNameOrNumber))));
        break;
    case Op::BinFloat:
        push(Value(std::bit_cast<double>(__builtin_bswap64(m_cursor.littleEndian(8)))));
        break;
    default:
        return false;
    }
    return true;
}

bool Machine::runString(Op op)
{
    switch (op) {
    case Op::ShortBinUnicode:
        pushText(m_cursor.byte(), false);
        break;
    case Op::BinUnicode:
        pushText(m_cursor.littleEndian(4), false);
        break;
    case Op::BinUnicode8:
        pushText(m_cursor.littleEndian(8), false);
        break;
    case Op::ShortBinString:
        pushText(m_cursor.byte(), true);
        break;
    case Op::BinString:
        pushText(m_cursor.littleEndian(4), true);
        break;
    case Op::Unicode:
        push(textLine(parseRawUnicode, false));
        break;
    case Op::String:
        push(textLine(parseQuoted, true));
        break;
    case Op::ShortBinBytes:
        pushBytes(m_cursor.byte());
        break;
    case Op::BinBytes:
        pushBytes(m_cursor.littleEndian(4));
        break;
    case Op::BinBytes8:
    case Op::ByteArray8:
        pushBytes(m_cursor.littleEndian(8));
        break;
    case Op::NextBuffer:
        throw Error("it refers to an out-of-band buffer, which is not in the file");
    default:
        return false;
    }
    return true;
}

bool Machine::runContainer(Op op)
{
    using Kind = Sequence::Kind;
    switch (op) {
    case Op::EmptyTuple:
        pushSequence(Kind::Tuple, {});
        break;
    case Op::Tuple1:
    case Op::Tuple2:
    case Op::Tuple3:
        pushSequence(Kind::Tuple, popValues(static_cast<std::size_t>(op) - static_cast<std::size_t>(Op::Tuple1) + 1));
        break;
    case Op::Tuple:
        pushSequence(Kind::Tuple, popToMark());
        break;
    case Op::EmptyList:
        pushSequence(Kind::List, {});
        break;
    case Op::List:
        pushSequence(Kind::List, popToMark());
        break;
    case Op::EmptySet:
        pushSequence(Kind::Set, {});
        break;
    case Op::FrozenSet:
        pushSequence(Kind::Set, popToMark());
        break;
    case Op::Append:
        append(popValues(1));
        break;
    case Op::Appends:
    case Op::AddItems:
        append(popToMark());
        break;
    case Op::SetItem:
        setItems(popValues(2));
        break;
    case Op::SetItems:
        setItems(popToMark());
        break;
    case Op::EmptyDict:
    case Op::Dict: {
        const std::vector<Value> content = op == Op::Dict ? popToMark() : std::vector<Value>();
        push(make(Dict{}));
        setItems(content);
        break;
    }
    default:
        return false;
    }
    return true;
}

bool Machine::runCall(Op op)
{
    switch (op) {
    case Op::Global:
        push(readGlobal());
        break;
    case Op::StackGlobal: {
        const std::vector<Value> parts = popValues(2);
        push(makeGlobal(parts[0].text(), parts[1].text()));
        break;
    }
    case Op::Reduce:
    case Op::NewObj: {
        const Value arguments = pop();
        pushCall(pop(), arguments);
        break;
    }
    case Op::NewObjEx: { // Keyword arguments count as one more argument.
        const std::vector<Value> parts = popValues(3);
        std::vector<Value> arguments(parts[1].items().begin(), parts[1].items().end());
        arguments.push_back(parts[2]);
        pushSequence(Sequence::Kind::Tuple, std::move(arguments));
        pushCall(parts[0], pop());
        break;
    }
    case Op::Inst:
    case Op::Obj: {
        std::vector<Value> arguments = popToMark();
        if (op == Op::Obj && arguments.empty())
            throw Error("OBJ has no class");
        const Value callee = op == Op::Inst ? readGlobal() : arguments.front();
        if (op == Op::Obj)
            arguments.erase(arguments.begin());
        pushSequence(Sequence::Kind::Tuple, std::move(arguments));
        pushCall(callee, pop());
        break;
    }
    case Op::Build: {
        const Value state = pop();
        if (Object* object = top().as<Object>())
            object->state = state;
        break;
    }
    case Op::BinPersId:
        push(make(Persistent{pop()}));
        break;
    case Op::PersId:
        push(make(Persistent{textLine(parseRawUnicode, false)}));
        break;
    case Op::Ext1:
    case Op::Ext2:
    case Op::Ext4:
        throw Error("it names a class by an extension code, whose meaning is not in the file");
    default:
        return false;
    }
    return true;
}

bool Machine::runBookkeeping(Op op)
{
    switch (op) {
    case Op::BinPut:
        remember(m_cursor.byte());
        break;
    case Op::LongBinPut:
        remember(m_cursor.littleEndian(4));
        break;
    case Op::Put:
        remember(memoIndexLine());
        break;
    case Op::Memoize:
        remember(m_memo.size() + m_scatteredMemo.size());
        break;
    case Op::BinGet:
        push(recall(m_cursor.byte()));
        break;
    case Op::LongBinGet:
        push(recall(m_cursor.littleEndian(4)));
        break;
    case Op::Get:
        push(recall(memoIndexLine()));
        break;
    case Op::Mark:
        if (m_marks.size() == m_marks.capacity())
            charge(m_marks.size() * growingSlotCost);
        m_marks.push_back(m_stack.size());
        break;
    case Op::PopMark:
        popToMark();
        break;
    case Op::Pop:
        if (!m_marks.empty() && m_marks.back() == m_stack.size())
            m_marks.pop_back();
        else
            pop();
        break;
    case Op::Dup:
        push(top());
        break;
    case Op::Frame:
        m_cursor.skip(8);
        break;
    case Op::ReadOnlyBuffer:
        break;
    case Op::Proto:
        if (const unsigned protocol = m_cursor.byte(); protocol > highestProtocol)
            throw Error::mismatch("protocol", "0 to 5", std::to_string(protocol));
        break;
    default:
        return false;
    }
    return true;
}

template <class Node>
Value Machine::make(Node node)
{
    charge(sizeof(Node) + allocationOverhead);
    return Value(&std::get<std::deque<Node>>(m_pickle.m_nodes).emplace_back(std::move(node)));
}

void Machine::charge(std::uint64_t bytes)
{
    if (bytes > limits::pickleMemoryBytes - m_memoryUsed)
        limits::refuse("bytes of memory for its objects", limits::pickleMemoryBytes);
    m_memoryUsed += bytes;
}

void Machine::push(Value value)
{
    if (m_stack.size() == m_stack.capacity())
        charge(m_stack.size() * growingSlotCost);
    m_stack.push_back(value);
}

Value Machine::pop()
{
    const Value value = top();
    m_stack.pop_back();
    return value;
}

const Value& Machine::top() const
{
    if (m_stack.size() == (m_marks.empty() ? 0 : m_marks.back()))
        throw Error("the stack is empty; the data is corrupt");
    return m_stack.back();
}

std::vector<Value> Machine::popValues(std::size_t count)
{
    std::vector<Value> values(count);
    while (count > 0)
        values[--count] = pop();
    return values;
}

std::vector<Value> Machine::popToMark()
{
    if (m_marks.empty())
        throw Error("a MARK is missing; the data is corrupt");
    std::vector<Value> values = popValues(m_stack.size() - m_marks.back());
    m_marks.pop_back();
    return values;
}

void Machine::pushDecimal(std::string digits)
{
    if (digits == "00" || digits == "01")
        return push(Value(digits == "01"));
    if (digits.ends_with('L'))
        digits.pop_back();
    if (const auto value = parseDecimal(digits))
        return push(Value(*value));
    charge(digits.size());
    push(make(BigInt{std::move(digits)}));
}

void Machine::pushLong(std::uint64_t byteCount)
{
    m_cursor.require(byteCount);
    charge(3 * byteCount);
    const std::string bytes = m_cursor.text(byteCount);
    const auto value = parseTwosComplement(bytes);
    push(value ? Value(*value) : make(BigInt{twosComplementDigits(bytes)}));
}

void Machine::pushText(std::uint64_t byteCount, bool isRaw)
{
    m_cursor.require(byteCount);
    charge(byteCount);
    push(make(Text{m_cursor.text(byteCount), isRaw}));
}

void Machine::pushBytes(std::uint64_t byteCount)
{
    push(make(Bytes{m_cursor.position(), byteCount}));
    m_cursor.skip(byteCount);
}

void Machine::pushSequence(Sequence::Kind kind, std::vector<Value> items)
{
    charge(items.capacity() * sizeof(Value));
    push(make(Sequence{kind, std::move(items)}));
}

void Machine::pushCall(Value callee, Value arguments)
{
    // Protocols 0 and 1 wrap the class: _reconstructor(class, base, the base's content).
    if (const auto parts = arguments.items(); callee.globalName() == "copyreg._reconstructor" && parts.size() == 3) {
        const Value content = parts[2];
        Object object{.callee = parts[0], .entries = entriesOf(content)};
        object.items.assign(content.items().begin(), content.items().end());
        charge((object.items.size() + 2 * object.entries.size()) * sizeof(Value));
        if (content.as<Dict>() == nullptr && content.as<Sequence>() == nullptr && !content.isNone())
            object.arguments = make(Sequence{Sequence::Kind::Tuple, {content}});
        return push(make(std::move(object)));
    }
    push(make(Object{.callee = callee, .arguments = arguments}));
}

Value Machine::textLine(std::string (*parse)(std::string_view), bool isRaw)
{
    std::string content = parse(m_cursor.line(longestTextLine));
    charge(content.capacity());
    return make(Text{std::move(content), isRaw});
}

Value Machine::makeGlobal(std::string_view module, std::string_view name)
{
    if (module.size() + name.size() > longestNameOrNumber)
        limits::refuse("bytes in the name of a class", longestNameOrNumber);
    module = module == "__builtin__" ? "builtins" : module == "copy_reg" ? "copyreg" : module;
    charge(module.size() + name.size());
    return make(Global{fmt::format("{}.{}", module, name)});
}

Value Machine::readGlobal()
{
    const std::string module = m_cursor.line(longestNameOrNumber);
    return makeGlobal(module, m_cursor.line(longestNameOrNumber));
}

void Machine::append(const std::vector<Value>& items)
{
    Sequence* sequence = top().as<Sequence>();
    Object* object = top().as<Object>();
    if (object == nullptr && (sequence == nullptr || sequence->kind == Sequence::Kind::Tuple))
        throw Error("items are added to something that cannot hold them; the data is corrupt");
    charge(items.size() * growingSlotCost);
    std::vector<Value>& target = object != nullptr ? object->items : sequence->items;
    target.insert(target.end(), items.begin(), items.end());
}

void Machine::setItems(const std::vector<Value>& keysAndValues)
{
    Dict* dict = top().as<Dict>();
    Object* object = top().as<Object>();
    if ((dict == nullptr && object == nullptr) || keysAndValues.size() % 2 != 0)
        throw Error("entries are set on something that cannot hold them; the data is corrupt");
    charge(keysAndValues.size() * growingSlotCost);
    std::vector<Entry>& target = dict != nullptr ? dict->entries : object->entries;
    for (std::size_t i = 0; i < keysAndValues.size(); i += 2)
        target.push_back({keysAndValues[i], keysAndValues[i + 1]});
}

std::uint64_t Machine::memoIndexLine()
{
    return static_cast<std::uint64_t>(parseDecimal(m_cursor.line(longestNameOrNumber)).value_or(-1));
}

void Machine::remember(std::uint64_t index)
{
    if (index < m_memo.size()) {
        m_memo[index] = top();
    } else if (index == m_memo.size() && m_scatteredMemo.empty()) {
        charge(growingSlotCost);
        m_memo.push_back(top());
    } else if (m_scatteredMemo.insert_or_assign(index, top()).second) {
        charge(5 * sizeof(Value));
    }
}

Value Machine::recall(std::uint64_t index) const
{
    if (index < m_memo.size())
        return m_memo[index];
    const auto found = m_scatteredMemo.find(index);
    if (found == m_scatteredMemo.end())
        throw Error(fmt::format("it refers to object {}, which it never defined; the data is corrupt", index));
    return found->second;
}

} // namespace tl::io::pickle
