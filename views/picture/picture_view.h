#pragma once

#include "model/values/elements.h"
#include "model/values/value_page.h"
#include "views/picture/picture_canvas.h"
#include <QWidget>

class QBoxLayout;
class QLabel;
class QLineEdit;
class QPushButton;
class QStackedLayout;
class QTimer;

namespace tl {

class AxisBar;
class LinePlot;
class LookControls;
class MessageView;
class RegionPanel;
class ValueTable;
enum class Tone : std::uint8_t;

/// The Values or the Image tab: a tensor, or A, B and their difference, with the controls that arrange and colour
/// them. It says what it needs, and shows what it is given.
class PictureView final : public QWidget {
    Q_OBJECT

public:
    enum class Form : std::uint8_t { Canvas, Line, Table, Message };

    explicit PictureView(bool showsImages, QWidget* parent = nullptr);

    /// Slice, zoom and range stay if the shape does. `titles` has an entry for each layer.
    void setSubject(const Tensor& tensor, const QStringList& titles);
    void setPresentation(Presentation presentation);
    void goTo(const Shape& index);
    /// Turns to the slice that holds the element, unless the user has chosen one.
    void suggestSliceOf(const Shape& index);

    void showMessage(const QString& title, const QString& detail, Tone tone);
    void showOverviews(const std::vector<PicturePtr>& pictures, std::vector<PictureSpread> spreads);
    /// None, where the overviews are sharp enough.
    void showDetails(const std::vector<PicturePtr>& pictures);
    void showPage(ValuePage page);
    /// One for each layer.
    void showElements(const Shape& index, const std::vector<Element>& elements);
    void showRemark(const QString& text, Tone tone);

    Form form() const;
    const Arrangement& arrangement() const;
    std::optional<ViewPosition> pick() const { return m_pick; }
    /// The part that has been dragged out, if any.
    std::optional<Arrangement> region() const;
    /// It is made when first needed.
    RegionPanel& regionPanel();
    PictureRequest request() const;
    PictureRequest requestForAll() const;
    Presentation presentation() const { return m_presentation; }
    LookControls& lookControls() const { return *m_look; }

signals:
    /// Whatever shows is out of date.
    void contentNeeded();
    void detailNeeded();
    void regionChanged();
    /// Nothing once the pointer has left and there is no pick.
    void pointedAt(std::optional<tl::Shape> index);
    void landmarkWanted(tl::Landmark landmark);

protected:
    bool event(QEvent* event) override;
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    void makeControls();
    void addCommands();
    void connectParts();
    Form formFor(const Arrangement& arranged) const;
    void rearrange();
    void dropStaleContent();
    void noteFreshContent();
    void setPick(std::optional<ViewPosition> position, bool bringsIntoView);
    void setRegion(std::optional<ViewCorners> corners);
    void applyLooks();
    void pointAt(std::optional<ViewPosition> hovered);
    void readIndex();
    void showHint();

    bool m_showsImages;
    AxisBar* m_axes;
    QLineEdit* m_index;
    QPushButton* m_asTable;
    QPushButton* m_display;
    QBoxLayout* m_middle;
    QStackedLayout* m_stack;
    PictureCanvas* m_canvas;
    LinePlot* m_line;
    ValueTable* m_table;
    MessageView* m_message;
    QLabel* m_readout;
    QTimer* m_staleTimer;
    LookControls* m_look;
    RegionPanel* m_regionPanel = nullptr;
    QAction* m_dropRegion = nullptr;
    /// False while a message shows, when the arrangement is that of an earlier tensor.
    bool m_hasValues = false;
    /// What shows is of an earlier tensor or slice.
    bool m_isStale = false;
    bool m_isSliceChosen = false;
    std::string m_name;
    std::optional<Shape> m_shape;
    QStringList m_titles;
    Presentation m_presentation = Presentation::SideBySide;
    std::optional<ViewPosition> m_pick;
    std::optional<ViewCorners> m_region;
    /// The text of the element in the read-out; empty while that shows something else.
    QString m_pointedValue;
};

} // namespace tl
